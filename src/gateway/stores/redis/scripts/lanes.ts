/** The Lua functions that keep an agent's ready runs and slots by party, and that check a guard. */
import { BAND } from '../../../scheduler/place.js'

/** They follow `scheduler/fairness.ts`. A lane's name and its member of `lanes:` are in `../lanes.ts`. */
export const laneHelpers = `
local function laneKey(agent, lane) return P .. 'lane:' .. agent .. ':' .. lane end
local function runningKey(agent, lane) return P .. 'running:' .. agent .. ':' .. string.sub(lane, 2) end

local function memberOf(lane, running, rank)
  return string.format('%d%s%010d%016.0f%s', rank / ${BAND}, string.sub(lane, 1, 1), running, rank, lane)
end
local function rankIn(member) return tonumber(string.sub(member, 13, 28)) end
local function isBefore(a, b)
  local function order(member) return tonumber(string.sub(member, 1, 1) .. string.sub(member, 3, 12)) end
  return order(a) < order(b) or order(a) == order(b) and rankIn(a) < rankIn(b)
end

local function membersOf(agent, lane)
  local party, members = string.sub(lane, 2), {}
  for _, name in ipairs({'c' .. party, 'r' .. party}) do
    local rank = call('ZRANGE', laneKey(agent, name), 0, 0, 'WITHSCORES')[2]
    if rank then members[#members + 1] = memberOf(name, call('SCARD', runningKey(agent, name)), rank) end
  end
  return members
end

-- Makes a change that may move a party's lanes, which leave the index meanwhile.
local function moving(agent, lane, change)
  local index = P .. 'lanes:' .. agent
  for _, member in ipairs(membersOf(agent, lane)) do call('ZREM', index, member) end
  change()
  for _, member in ipairs(membersOf(agent, lane)) do call('ZADD', index, 0, member) end
end

-- The same for a change that adds no lane, which at most agents has none to move.
local function movingAny(agent, lane, change)
  if call('EXISTS', P .. 'lanes:' .. agent) == 1 then moving(agent, lane, change) else change() end
end

local function makeReady(id, agent, rank)
  local lane = fields(id, 'lane')
  local function add() call('ZADD', laneKey(agent, lane), rank, id) end
  local first = call('ZRANGE', laneKey(agent, lane), 0, 0, 'WITHSCORES')[2]
  if first and tonumber(first) < tonumber(rank) then add() else moving(agent, lane, add) end
end

-- A run that was ready leaves the queue.
local function takeSlot(id, agent)
  local lane = fields(id, 'lane')
  call('SADD', P .. 'active:' .. agent, id)
  movingAny(agent, lane, function()
    call('SADD', runningKey(agent, lane), id)
    if call('ZREM', P .. 'due:' .. agent, id) == 1 then call('ZREM', laneKey(agent, lane), id) end
  end)
end

local function freeSlot(id, agent)
  if call('SREM', P .. 'active:' .. agent, id) == 0 then return end
  local lane = fields(id, 'lane')
  movingAny(agent, lane, function() call('SREM', runningKey(agent, lane), id) end)
end

local function stopWaiting(id, agent)
  if call('ZREM', P .. 'due:' .. agent, id) == 0 or call('ZREM', P .. 'delayed:' .. agent, id) == 1 then return end
  local lane = fields(id, 'lane')
  moving(agent, lane, function() call('ZREM', laneKey(agent, lane), id) end)
end

-- The members of the first lanes that are not capped, in the fair order.
local function firstLanes(agent, cap, count)
  local index, found = P .. 'lanes:' .. agent, {}
  local first = call('ZRANGE', index, 0, 0)[1]
  for band = first and tonumber(string.sub(first, 1, 1)) or 4, 3 do
    local function range(kind, below)
      return call('ZRANGE', index, '[' .. band .. kind, '(' .. band .. kind .. below, 'BYLEX', 'LIMIT', 0, count)
    end
    local children = range('c', '~')
    local others = range('r', cap and band > 0 and string.format('%010d', math.min(cap, 2e9)) or '~')
    local c, o = 1, 1
    while #found < count and (children[c] or others[o]) do
      if children[c] and (not others[o] or isBefore(children[c], others[o])) then
        found[#found + 1], c = children[c], c + 1
      else
        found[#found + 1], o = others[o], o + 1
      end
    end
    if #found == count then break end
  end
  return found
end

local function holds(guard, agent, lane, rank)
  for _, cap in ipairs(guard.caps) do
    local sum = 0
    for _, pair in ipairs(cap.weights) do
      sum = sum + call('SCARD', P .. 'active:' .. pair[1]) * pair[2]
    end
    if sum > cap.max then return false end
  end
  local cap = guard.per_party
  local first = firstLanes(agent, cap, 1)[1]
  local running = (cap or first) and call('SCARD', runningKey(agent, lane))
  if cap and running >= cap and string.sub(lane, 1, 1) == 'r' and rank >= ${BAND} then return false end
  if first and isBefore(first, memberOf(lane, running, rank)) then return false end
  for _, rival in ipairs(guard.rivals) do
    local theirs = firstLanes(rival.agent_id, rival.per_party, 1)[1]
    if theirs and rankIn(theirs) < rank and rankIn(theirs) ~= rival.passes then return false end
  end
  return true
end
`
