/**
 * Every change to a run is one of these scripts, and so is atomic. Under the prefix:
 *
 *   format, count     the format's version; the last number given to a run
 *   run:ID            a hash. `job` is there while the run is live, and `held` while it is leased
 *   journal:ID        a stream of chunks
 *   all, by:…         the indexes: ids scored by number, or for `by:cache:` and `ended` by time
 *   live              live runs, scored by when a gateway should next look at them
 *   lane:AGENT        an agent's live runs, scored by when they may start
 *   active:AGENT      those that have a slot
 *   wants:AGENT       those that have a slot in BullMQ, and wait for room in a pool
 *   deferred:AGENT    those in a pool that have waited since they were stored, scored by rank
 *   debts             scored by when any gateway may take them over
 *   jobs:AGENT:…      BullMQ's
 *   early:…, hold:ID  an early cancel; the lock of a lease that has no job
 *   callback:UUID     a large callback, until its run's holder has read it
 *   value:KEY
 */
import { PAGE_BYTES, PAGE_CHUNKS } from '../chunks.js'

/** A gateway that has stored a run has this long to add its job, before another one does. */
const ADD_MS = 2_000
const OVERDUE_STEP = 500
/** Redis drops a listener for which it holds too much, so anything larger is left to be read. */
export const NEWS_BYTES = 256 * 1024

const shared = `
local call = redis.call
local function runOf(id) return P .. 'run:' .. id end
local function jobOf(lane, job) return P .. 'jobs:' .. lane .. ':' .. job end
local function isHeld(lock) return lock and call('EXISTS', lock) == 1 end
local function fields(id, ...) return unpack(call('HMGET', runOf(id), ...)) end

-- Whether the id is still that of the run that was created then.
local function isRun(id, createdAt)
  local header = fields(id, 'header')
  return header and string.match(header, '"created_at":(%d+)') == createdAt
end

-- Makes any earlier job void. BullMQ orders the jobs that it takes back by id, hence the padding.
local function nextJob(id, n)
  local job = string.format('%016d-%d', n, call('HINCRBY', runOf(id), 'turn', 1))
  call('HSET', runOf(id), 'job', job)
  return job
end

-- Gives the job to add, or '' for a run that must be expedited instead.
local function putInLine(id, n, lane, now, notBefore, dueAt, cancel)
  call('HSET', runOf(id), 'lane', lane)
  call('ZADD', P .. 'lane:' .. lane, notBefore, id)
  call('ZADD', P .. 'live', cancel and now or math.min(dueAt, now + ${ADD_MS}), id)
  local job = nextJob(id, n)
  return cancel and '' or job
end

local function take(id, lane, lock, now)
  if call('HSET', runOf(id), 'held', lock) == 0 then call('PUBLISH', NEWS, 'S' .. id) end
  call('HINCRBY', runOf(id), 'epoch', 1)
  call('ZADD', P .. 'live', now + TAKEOVER, id)
  call('ZREM', P .. 'wants:' .. lane, id)
  call('ZREM', P .. 'deferred:' .. lane, id)
  return call('HMGET', runOf(id), 'n', 'header', 'state', 'cancel', 'answer', 'epoch', 'request')
end

local function journal(id, header, last, body)
  call('XADD', P .. 'journal:' .. id, '0-' .. last, 'events', body)
  if #body > ${NEWS_BYTES} then body = '' end
  call('PUBLISH', NEWS, 'E' .. id .. '\\n' .. header .. '\\n' .. last .. '\\n' .. body)
end
`

const scripts = {
  create: `
local id, now, most, lane, dueAt, early, header, request, state, room, queued, queuedState, rank =
  unpack(ARGV, 1, 13)
if call('EXISTS', runOf(id)) == 1 then return {'exists'} end
if call('ZCARD', P .. 'live') >= tonumber(most) then return {'full'} end

local function hasRoom(pool)
  local used = pool.agents[1].need
  for index, agent in ipairs(pool.agents) do
    local ahead = call('ZCOUNT', P .. 'lane:' .. agent.id, '-inf', now)
      - call('ZCOUNT', P .. 'deferred:' .. agent.id, '(' .. rank, '+inf')
    if index == 1 and ahead >= agent.slots then return false end
    used = used + math.min(ahead, agent.slots) * agent.need
  end
  return used <= pool.size
end
local cancel = call('GETDEL', early)
local pool = room ~= '' and cjson.decode(room)
local deferred = not cancel and pool and not hasRoom(pool)

local n = call('INCR', P .. 'count')
call('HSET', runOf(id), 'n', n, 'header', header, 'request', request, 'status', 'queued',
  'state', deferred and queuedState or state, 'due_at', dueAt)
if cancel then call('HSET', runOf(id), 'cancel', cancel) end
for index = 14, #ARGV do call('ZADD', ARGV[index], n, id) end
if deferred and pool.size > 0 then call('ZADD', P .. 'deferred:' .. lane, rank, id) end
if deferred then journal(id, header, 1, queued) end
return {deferred and 'deferred' or 'accepted', putInLine(id, n, lane, now, 0, dueAt, cancel)}`,

  // The lock shows that the job is still the caller's: it may have been paused since it got it.
  lease: `
local id, now, jobKey, token, ownEpoch, room, rank = unpack(ARGV)
local n, lane, job, held, epoch, cancel = fields(id, 'n', 'lane', 'job', 'held', 'epoch', 'cancel')
local lock = jobKey .. ':lock'
if not job or jobOf(lane, job) ~= jobKey or call('GET', lock) ~= token then return 'void' end
if held and epoch == ownEpoch then return 'yours' end

if room ~= '' and not cancel and call('SISMEMBER', P .. 'active:' .. lane, id) == 0 then
  local pool, place = cjson.decode(room), rank * 2 ^ 40 + n
  local used, first = pool.agents[1].need, true
  for _, agent in ipairs(pool.agents) do
    local active = call('SCARD', P .. 'active:' .. agent.id)
    local best = call('ZRANGE', P .. 'wants:' .. agent.id, 0, 0, 'WITHSCORES')[2]
    if best and tonumber(best) < place and active < agent.slots then first = false end
    used = used + active * agent.need
  end
  if not first or used > pool.size then
    call('ZADD', P .. 'wants:' .. lane, place, id)
    return 'crowded'
  end
end
call('SADD', P .. 'active:' .. lane, id)
return take(id, lane, lock, now)`,

  expedite: `
local id, now = unpack(ARGV)
local n, lane, job, held = fields(id, 'n', 'lane', 'job', 'held')
if not job or isHeld(held) then return false end
nextJob(id, n)
call('SET', P .. 'hold:' .. id, '', 'PX', TAKEOVER)
return {job, take(id, lane, P .. 'hold:' .. id, now)}`,

  // A write whose reply was lost is sent again, so each has a serial number.
  write: `
local id, now, epoch, serial, state = unpack(ARGV, 1, 5)
local facts = cjson.decode(ARGV[6])
if not isRun(id, facts.created_at) then return false end
local n, header, lane, status, held, latest, wrote, cancel =
  fields(id, 'n', 'header', 'lane', 'status', 'held', 'epoch', 'wrote', 'cancel')
if wrote == epoch .. ':' .. serial then return {} end
if latest ~= epoch or not held then return false end

call('HSET', runOf(id), 'wrote', epoch .. ':' .. serial, 'state', state, 'status', facts.status,
  'due_at', facts.due_at)
for index = 7, #ARGV, 2 do journal(id, header, ARGV[index], ARGV[index + 1]) end
if facts.status ~= status then
  call('ZREM', P .. 'by:status:' .. status, id)
  if facts.status ~= 'completed' then call('ZADD', P .. 'by:status:' .. facts.status, n, id) end
end
for _, index in ipairs(facts.indexes) do call('ZADD', index, n, id) end
for _, debt in ipairs(facts.debts) do call('ZADD', P .. 'debts', now + TAKEOVER, debt) end
if not (facts.ended_at or facts.lane) then return {} end

call('HDEL', runOf(id), 'held', 'job')
call('DEL', P .. 'hold:' .. id)
call('SREM', P .. 'active:' .. lane, id)
call('ZREM', P .. 'lane:' .. lane, id)
if facts.lane then
  return {putInLine(id, n, facts.lane, now, facts.not_before or 0, facts.due_at, cancel)}
end
call('ZREM', P .. 'live', id)
call('ZADD', P .. 'ended', facts.ended_at, id)
if facts.cache then call('ZADD', facts.cache, facts.ended_at, id) end
return {}`,

  // Gives 1 if nobody holds the run.
  cancel: `
local id, createdAt, now, cancel = unpack(ARGV)
local job, held = fields(id, 'job', 'held')
if not job or not isRun(id, createdAt) then return 0 end
call('HSETNX', runOf(id), 'cancel', cancel)
call('ZADD', P .. 'live', 'LT', now, id)
call('PUBLISH', NEWS, 'S' .. id)
return isHeld(held) and 0 or 1`,

  answer: `
local id, createdAt, seq, answer = unpack(ARGV)
if not isRun(id, createdAt) then return false end
local job, earlier, answered = fields(id, 'job', 'answer', 'answered')
if not job or (earlier and tonumber(answered) >= tonumber(seq)) then return earlier end
call('HSET', runOf(id), 'answer', answer, 'answered', seq)
call('PUBLISH', NEWS, 'S' .. id)
return answer`,

  // Finds what nobody is seeing to: waiting runs that are cancelled, due or jobless, and old debts.
  overdue: `
local now = tonumber(ARGV[1])
local function due(key)
  return call('ZRANGE', P .. key, '-inf', now, 'BYSCORE', 'LIMIT', 0, ${OVERDUE_STEP})
end
local runs, debts = {}, due('debts')
for _, debt in ipairs(debts) do call('ZADD', P .. 'debts', now + TAKEOVER, debt) end
for _, id in ipairs(due('live')) do
  local lane, job, held, dueAt, cancel = fields(id, 'lane', 'job', 'held', 'due_at', 'cancel')
  local again = now + TAKEOVER
  if job and not isHeld(held) then
    local urgent = cancel or tonumber(dueAt) <= now
    again = urgent and now + ${ADD_MS} or math.min(again, dueAt)
    if urgent or call('EXISTS', jobOf(lane, job)) == 0 then
      table.insert(runs, {urgent and '' or job, fields(id, 'n', 'header', 'state')})
    end
  end
  if job then call('ZADD', P .. 'live', again, id) else call('ZREM', P .. 'live', id) end
end
return {runs, debts}`,

  read: `
if not isRun(ARGV[1], ARGV[2]) then return {} end
local chunks, bytes, from = {}, 0, '(0-' .. ARGV[3]
while bytes < ${PAGE_BYTES} and #chunks < ${PAGE_CHUNKS} do
  local found = call('XRANGE', P .. 'journal:' .. ARGV[1], from, '+', 'COUNT', 1)[1]
  if not found then break end
  table.insert(chunks, {tonumber(string.sub(found[1], 3)), found[2][2]})
  bytes, from = bytes + #found[2][2], '(' .. found[1]
end
return chunks`,

  // The runs of an index below a score, highest first.
  scan: `
local index, below, count = unpack(ARGV)
local rows = {}
for _, id in ipairs(call('ZRANGE', index, '(' .. below, '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, count)) do
  local row = call('HMGET', runOf(id), 'n', 'header', 'state', 'cancel', 'answer')
  if row[1] then table.insert(rows, row) else call('ZREM', index, id) end
end
return rows`,

  erase: `
local id, n = ARGV[1], ARGV[2]
local stored, job = fields(id, 'n', 'job')
if stored ~= n or job then return end
for index = 3, #ARGV do call('ZREM', ARGV[index], id) end
call('UNLINK', runOf(id), P .. 'journal:' .. id)`,
}

export type ScriptName = keyof typeof scripts

/** `prefix` and `news` hold only what the configuration allows, and so need no escaping. */
export function scriptsFor(prefix: string, news: string, takeoverMs: number) {
  const constants = `local P, NEWS, TAKEOVER = '${prefix}', '${news}', ${takeoverMs}`
  return Object.entries(scripts).map(([name, body]) => ({ name, lua: constants + shared + body }))
}
