/** The scripts that move a run into the queue, to a holder, and out again. */
import { BLOCK_RUNS } from '../../blocks.js'
import { ADD_JOB_MS, SMALL_REQUEST_BYTES } from '../../shared/limits.js'
import { conversationHelpers } from './conversations.js'
import { STEP } from './helpers.js'
import { writeUsage } from './usage.js'
import { writeWebhooks } from './webhooks.js'

/** The script that stores a run. A run that is no turn is spared the functions of conversations. */
const create = (isTurn: boolean): string => `${isTurn ? conversationHelpers : ''}
local generation, id, now, most, agent, early, header, request, state = unpack(ARGV, 1, 9)
local guard, baseRank, dueAt, queuedEvent, queuedState, lane = unpack(ARGV, 10, 15)
local parked, turn = guard == 'parked', ${isTurn ? 'cjson.decode(ARGV[16])' : 'nil'}
if call('GET', P .. 'generation') ~= generation then return {'reset'} end
if call('EXISTS', runOf(id)) == 1 then return {'exists'} end
if turn and not admits(turn) then return {'moved'} end
if not parked and call('ZCARD', P .. 'live') >= tonumber(most) then return {'full'} end

-- A Redis that is full refuses only a script's first write, and only one that takes room.
local n = call('INCR', P .. 'count')
local cancel = call('GETDEL', early)
local deferred = parked or not cancel and guard ~= '' and not holds(cjson.decode(guard), agent, lane, baseRank + n)
call('HSET', runOf(id), 'n', n, 'header', header, 'request', request, 'status', 'queued',
  'state', deferred and queuedState or state, 'agent', agent, 'lane', lane)
for index = turn and 18 or 16, #ARGV do call('ZADD', ARGV[index], n, id) end
local block, createdAt = math.floor(n / ${BLOCK_RUNS}), createdAtIn(header)
call('ZADD', P .. 'blocks:earliest', 'LT', createdAt, block)
call('ZADD', P .. 'blocks:latest', 'GT', createdAt, block)
if turn then addTurn(id, turn, ARGV[17]) end
if deferred then journal(id, header, 1, queuedEvent) end
if deferred and not cancel then
  if parked then call('ZADD', P .. 'parked', dueAt, id)
  else enqueue(id, agent, baseRank + n, 0, dueAt, now) end
  return {'deferred'}
end
if cancel then call('HSET', runOf(id), 'cancel', cancel) end
call('SADD', P .. 'agents', agent)
return {deferred and 'deferred' or 'accepted', nextJob(id, n, cancel and '' or agent, now)}`

export const queueScripts = {
  create: create(false),
  createTurn: create(true),

  view: `
local depth, caps = tonumber(ARGV[2]), cjson.decode(ARGV[3])
local view = {}
for _, agent in ipairs(ARGV[4] and cjson.decode(ARGV[4]) or call('SMEMBERS', P .. 'agents')) do
  local active, waiting = call('SCARD', P .. 'active:' .. agent), call('ZCARD', P .. 'due:' .. agent)
  local lanes, readyAt, dueAt = {}, false, false
  if waiting > 0 then
    for _, id in ipairs(upTo('delayed:' .. agent, ARGV[1])) do
      makeReady(id, agent, (fields(id, 'rank')))
      call('ZREM', P .. 'delayed:' .. agent, id)
    end
    local members = depth > 0 and firstLanes(agent, caps[agent], depth) or {}
    for at, member in ipairs(members) do
      local key, last = laneKey(agent, string.sub(member, 29)), math.ceil(depth / #members) - 1
      lanes[at] = {member, call('ZRANGE', key, 0, last, 'WITHSCORES')}
    end
    readyAt, dueAt = lowest('delayed:' .. agent) or false, lowest('due:' .. agent) or false
  end
  if active + waiting > 0 then
    local servedUntil = call('ZSCORE', P .. 'served', agent)
    table.insert(view, {agent, active, waiting, lanes, readyAt, dueAt, servedUntil})
  elseif not ARGV[4] then
    call('SREM', P .. 'agents', agent)
  end
end
return view`,

  grant: `
local jobs = {}
for _, grant in ipairs(cjson.decode(ARGV[2])) do
  local id, agent = grant.id, grant.agent_id
  local n, lane = fields(id, 'n', 'lane')
  local waits = lane and tonumber(call('ZSCORE', laneKey(agent, lane), id)) == grant.rank
  if waits and (not grant.guard or holds(grant.guard, agent, lane, grant.rank)) then
    table.insert(jobs, nextJob(id, n, agent, ARGV[1]))
  end
end
return jobs`,

  leaseDue: `
local agent, now, dueBy = unpack(ARGV)
local jobs = {}
for _, id in ipairs(upTo('due:' .. agent, dueBy)) do table.insert(jobs, withoutSlot(id, now)) end
return jobs`,

  // A gateway may have come up with the agent since the caller's view.
  leaseAll: `
local agent, now = unpack(ARGV)
if tonumber(call('ZSCORE', P .. 'served', agent) or 0) > tonumber(now) then return {} end
local jobs = {}
for _, ids in ipairs({upTo('due:' .. agent, '+inf'), call('SRANDMEMBER', P .. 'active:' .. agent, ${STEP})}) do
  for _, id in ipairs(ids) do table.insert(jobs, withoutSlot(id, now)) end
end
return jobs`,

  leaseParked: `
local now, dueBy, limit, most = unpack(ARGV)
local room, jobs = tonumber(most) - call('ZCARD', P .. 'live'), {}
if room <= 0 then return {jobs} end
local count = math.min(room, tonumber(limit))
for _, id in ipairs(call('ZRANGE', P .. 'parked', '-inf', dueBy, 'BYSCORE', 'LIMIT', 0, count)) do
  table.insert(jobs, withoutSlot(id, now))
end
return {jobs, #jobs < room and lowest('parked') or nil}`,

  // Gives the run's agent and its new job, if it had no holder.
  cancel: `
local id, createdAt, now, cancel = unpack(ARGV)
local header, agent, slot, held = fields(id, 'header', 'agent', 'slot', 'held')
if not agent or not isRun(header, createdAt) then return false end
call('HSETNX', runOf(id), 'cancel', cancel)
call('PUBLISH', CHANNEL, 'S' .. id)
if held or slot == '' then return false end
return {agent, withoutSlot(id, now)}`,

  // Gives the same. Whoever takes a job that is already named finds the nudge with the lease.
  nudge: `
local id, createdAt, now, childAsked = unpack(ARGV)
local header, agent, job = fields(id, 'header', 'agent', 'job')
if not agent or not isRun(header, createdAt) then return false end
local nudges = call('HINCRBY', runOf(id), 'nudges', 1)
if childAsked == '1' then call('HSET', runOf(id), 'child_asked', nudges) end
if not job then return {agent, withoutSlot(id, now)} end
call('PUBLISH', CHANNEL, 'S' .. id)
return false`,

  // Jobs that no gateway has taken. Whoever named one may have died before adding it.
  untaken: `
local jobs = {}
for _, id in ipairs(upTo('live', ARGV[1])) do
  local job, slot = fields(id, 'job', 'slot')
  if job then
    call('ZADD', P .. 'live', ARGV[1] + ${ADD_JOB_MS}, id)
    table.insert(jobs, {id, job, slot})
  else
    call('ZREM', P .. 'live', id)
  end
end
return jobs`,

  // A gateway that was frozen may ask with a delivery that a later one has replaced.
  lease: `
local id, job, delivery, ownEpoch = unpack(ARGV)
local current, held, epoch, slot = fields(id, 'job', 'held', 'epoch', 'slot')
if current ~= job or tonumber(delivery) < tonumber(held or 0) then return 'void' end
call('HSET', runOf(id), 'held', delivery)
if held and epoch == ownEpoch then return 'yours' end

if held then call('PUBLISH', CHANNEL, 'S' .. id) end
call('ZADD', P .. 'live', '+inf', id)
local taken = {rowOf(id), call('HINCRBY', runOf(id), 'epoch', 1)}
if slot ~= '' and call('HSTRLEN', runOf(id), 'request') <= ${SMALL_REQUEST_BYTES} then
  taken[3] = fields(id, 'request')
end
return taken`,

  // A write whose reply was lost is sent again, so each has a serial number.
  write: `
local id, now, epoch, serial, state = unpack(ARGV, 1, 5)
local facts = cjson.decode(ARGV[6])
local n, header, agent, status, held, latest, wrote, asking, openTurn =
  fields(id, 'n', 'header', 'agent', 'status', 'held', 'epoch', 'wrote', 'asking', 'open_turn')
if not isRun(header, facts.created_at) then return 0 end
if wrote == epoch .. ':' .. serial then return 1 end
if latest ~= epoch or not held then return 0 end

local events = 7 + 2 * facts.step_chunks
for index = 7, events - 1, 2 do
  call('XADD', P .. 'steps:' .. id, '0-' .. ARGV[index], 'records', ARGV[index + 1])
end
for index = events, #ARGV, 2 do journal(id, header, ARGV[index], ARGV[index + 1]) end
call('HSET', runOf(id), 'wrote', epoch .. ':' .. serial, 'state', state, 'status', facts.status)
if facts.status ~= status then
  for _, stem in ipairs(facts.status_stems) do
    call('ZREM', stem .. status, id)
    call('ZADD', stem .. facts.status, n, id)
  end
end
for _, index in ipairs(facts.indexes) do call('ZADD', index, n, id) end
for _, message in ipairs(facts.outbox) do
  call('HSET', P .. 'outbox', message[1], message[2])
  call('ZADD', P .. 'outbox:claims', now + TAKEOVER, message[1])
end
if asking then
  for _, index in ipairs({P .. 'asking', (fields(id, 'asking_in'))}) do call('ZREM', index, asking) end
  call('HDEL', runOf(id), 'asking', 'asking_in')
end
if facts.question then
  local member, audience = unpack(facts.question)
  for _, index in ipairs({P .. 'asking', audience}) do call('ZADD', index, 0, member) end
  call('HSET', runOf(id), 'asking', member, 'asking_in', audience)
end${writeUsage}${writeWebhooks}
local release = facts.release
if not (facts.ended_at or release) then return 1 end

call('HDEL', runOf(id), 'agent', 'rank', 'job', 'slot', 'held')
freeSlot(id, agent)
if release then
  local cancel, nudges = fields(id, 'cancel', 'nudges')
  local nudged = tonumber(nudges or 0) > release.nudges_seen
  local place = cancel and release.if_cancelled or nudged and release.if_nudged or release.otherwise
  if place.parked then
    call('HSET', runOf(id), 'agent', release.agent)
    call('ZADD', P .. 'parked', place.due_at, id)
    call('ZREM', P .. 'live', id)
  else
    enqueue(id, release.agent, place.base_rank + n, place.ready_at, place.due_at, now)
  end
  return 1
end
call('HDEL', runOf(id), 'lane')
call('ZREM', P .. 'live', id)
if openTurn then call('HSET', runOf(id), 'open_turn', facts.ended_at)
else call('ZADD', P .. 'ended', facts.ended_at, id) end
if facts.cache then call('ZADD', facts.cache, facts.ended_at, id) end
return 1`,
}
