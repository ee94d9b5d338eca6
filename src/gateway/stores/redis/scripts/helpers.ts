/** The Lua functions that every script may call. */
import { ADD_JOB_MS } from '../../shared/limits.js'
import { ROW_FIELDS } from '../rows.js'
import { laneHelpers } from './lanes.js'

/** The most runs that one script moves. */
export const STEP = 500
/** Redis drops a subscriber for which it holds too much, so anything larger is left to be read. */
export const PUBLISHED_BYTES = 256 * 1024

export const helpers = `
local call = redis.call
local function runOf(id) return P .. 'run:' .. id end
local function fields(id, ...) return unpack(call('HMGET', runOf(id), ...)) end
local function rowOf(id) return call('HMGET', runOf(id), '${ROW_FIELDS.join("', '")}') end

local function createdAtIn(header) return string.match(header, '"created_at":(%d+)') end

-- Whether the header is that of the run that was created then.
local function isRun(header, createdAt)
  return header and createdAtIn(header) == createdAt
end

local function upTo(key, score)
  return call('ZRANGE', P .. key, '-inf', score, 'BYSCORE', 'LIMIT', 0, ${STEP})
end

local function lowest(key) return call('ZRANGE', P .. key, 0, 0, 'WITHSCORES')[2] end

local function journal(id, header, last, body)
  call('XADD', P .. 'journal:' .. id, '0-' .. last, 'events', body)
  if #body > ${PUBLISHED_BYTES} then body = '' end
  call('PUBLISH', CHANNEL, 'E' .. id .. '\\n' .. header .. '\\n' .. last .. '\\n' .. body)
end
${laneHelpers}
-- The run's hash must have its lane.
local function enqueue(id, agent, rank, readyAt, dueAt, now)
  call('HSET', runOf(id), 'agent', agent, 'rank', rank)
  call('ZADD', P .. 'live', '+inf', id)
  call('SADD', P .. 'agents', agent)
  call('ZADD', P .. 'due:' .. agent, dueAt, id)
  if tonumber(readyAt) <= tonumber(now) then makeReady(id, agent, rank)
  else call('ZADD', P .. 'delayed:' .. agent, readyAt, id) end
end

-- Names the run's next job, which makes any earlier one void. The caller adds it to BullMQ.
local function nextJob(id, n, slot, now)
  local job = string.format('%016d-%s-%d', n, now, call('HINCRBY', runOf(id), 'turn', 1))
  call('HSET', runOf(id), 'job', job, 'slot', slot)
  call('ZADD', P .. 'live', now + ${ADD_JOB_MS}, id)
  if slot ~= '' then takeSlot(id, slot) end
  return {id, job, slot}
end

-- Takes the run from wherever it is, and names a job without a slot. Also gives the job made void.
local function withoutSlot(id, now)
  local n, agent, job, slot, held = fields(id, 'n', 'agent', 'job', 'slot', 'held')
  local named = nextJob(id, n, '', now)
  stopWaiting(id, agent)
  call('ZREM', P .. 'parked', id)
  freeSlot(id, agent)
  if held then
    call('HDEL', runOf(id), 'held')
    call('HINCRBY', runOf(id), 'epoch', 1)
    call('PUBLISH', CHANNEL, 'S' .. id)
  end
  if job then named[4], named[5] = job, slot end
  return named
end
`
