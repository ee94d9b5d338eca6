/** The scripts for conversations. Each is given the conversation's name first: see `nameOf`. */
import { BRANCH_BYTES } from '../../conversations.js'
import { fileHelpers } from './files.js'

/** For these scripts and for `create`. A name is a user as JSON, a colon and an id. */
export const conversationHelpers = `
local function conversationOf(name) return P .. 'conversation:' .. name end
local function about(name, ...) return unpack(call('HMGET', conversationOf(name), ...)) end
local function summaryOf(name) return {name, about(name, 'created_at', 'updated_at', 'title', 'turns')} end

-- The index of the user's conversations, and this one's member of it.
local function listed(name, updatedAt)
  local user, id = string.match(name, '^(.*"):(.*)$')
  return P .. 'conversations:' .. user, string.rep('0', 15 - #updatedAt) .. updatedAt .. id
end

local function admits(turn)
  local createdAt, turns = about(turn.name, 'created_at', 'turns')
  if not turns then return turn.n == 1 end
  return createdAt == turn.created_at and tonumber(turns) == turn.n - 1
end

-- A later turn leaves the title alone, which may have been erased since it was read.
local function addTurn(id, turn, body)
  local name, n, key = turn.name, turn.n, conversationOf(turn.name)
  if n == 1 then call('HSET', key, 'created_at', turn.created_at, 'title', turn.title, 'ended_at', 0)
  else call('ZREM', listed(name, about(name, 'updated_at'))) end
  call('HSET', key, 'updated_at', turn.updated_at, 'turns', n, 'n:' .. id, n, 'link:' .. n, turn.link, 'body:' .. n, body)
  local index, member = listed(name, turn.updated_at)
  call('ZADD', index, 0, member)
  call('ZADD', P .. 'open:' .. name, n, n)
  call('ZREM', P .. 'idle', name)
  call('HSET', runOf(id), 'open_turn', '')
  call('PUBLISH', CHANNEL, 'T' .. name)
end

local function runIn(link) return string.match(link, '^{"id":"(.-)","created_at":(%d+)') end

local function returnToSweep(id, createdAt)
  local header, endedAt = fields(id, 'header', 'open_turn')
  if not endedAt or not isRun(header, createdAt) then return end
  call('HDEL', runOf(id), 'open_turn')
  if endedAt ~= '' then call('ZADD', P .. 'ended', endedAt, id) end
end
`

const scripts = {
  conversation: `return summaryOf(ARGV[1])`,

  // In place of a name, this has the user's part of one.
  conversations: `
local user, before, limit = unpack(ARGV)
local found = call('ZRANGE', P .. 'conversations:' .. user, '(' .. before, '-', 'BYLEX', 'REV', 'LIMIT', 0, limit)
for index, member in ipairs(found) do found[index] = summaryOf(user .. ':' .. string.sub(member, 16)) end
return found`,

  // This has no name. It forgets those that Redis has evicted.
  idleConversations: `
local found = {}
for _, name in ipairs(call('ZRANGE', P .. 'idle', '-inf', '(' .. ARGV[1], 'BYSCORE', 'LIMIT', 0, ARGV[2])) do
  local summary = summaryOf(name)
  if summary[2] then table.insert(found, summary) else call('ZREM', P .. 'idle', name) end
end
return found`,

  link: `
local name, id = unpack(ARGV)
local n = about(name, 'n:' .. id)
return n and about(name, 'link:' .. n)`,

  links: `
local name, after, limit = unpack(ARGV)
local links = {}
for n = after + 1, math.min(after + limit, tonumber(about(name, 'turns') or 0)) do
  links[#links + 1] = about(name, 'link:' .. n)
end
return links`,

  openTurns: `
local links = {}
for _, n in ipairs(call('ZRANGE', P .. 'open:' .. ARGV[1], 0, -1)) do
  links[#links + 1] = about(ARGV[1], 'link:' .. n) or nil
end
return links`,

  branch: `
local name, n, limit = unpack(ARGV)
local turns, bytes = {}, 0
while #turns < tonumber(limit) and bytes <= ${BRANCH_BYTES} do
  local link, body = about(name, 'link:' .. n, 'body:' .. n)
  if not link then break end
  table.insert(turns, {link, body})
  n, bytes = string.match(link, '"follows":(%d+)'), bytes + #body
end
return turns`,

  // A blanking begins with a removal, which a Redis that is full allows.
  replaceTurn: `
local name, how, n, id, createdAt, endedAt, body = unpack(ARGV)
local key, open = conversationOf(name), P .. 'open:' .. name
local link, latest = about(name, 'link:' .. n, 'ended_at')
local storedId, storedAt = runIn(link or '')
if storedId ~= id or storedAt ~= createdAt then return end
if how == 'blank' then call('HDEL', key, 'body:' .. n)
elseif not call('ZSCORE', open, n) then return end

if tonumber(endedAt) > tonumber(latest) then latest = endedAt end
call('HSET', key, 'body:' .. n, body, 'ended_at', latest)
call('ZREM', open, n)
if call('EXISTS', open) == 0 then call('ZADD', P .. 'idle', latest, name) end
returnToSweep(id, createdAt)
if how ~= 'blank' then return end
if n == '1' then call('HSET', key, 'title', '""') end
call('PUBLISH', CHANNEL, 'T' .. name)`,

  // Redis frees the turns in the background. Gives 2 if it may have left names of files.
  eraseConversation: `${fileHelpers}
local name, open = ARGV[1], P .. 'open:' .. ARGV[1]
local createdAt, turns, updatedAt = about(name, 'created_at', 'turns', 'updated_at')
if not turns then return 1 end
if createdAt ~= ARGV[2] or turns ~= ARGV[3] then return 0 end
call('ZREM', listed(name, updatedAt))
call('ZREM', P .. 'idle', name)
for _, n in ipairs(call('ZRANGE', open, 0, -1)) do returnToSweep(runIn(about(name, 'link:' .. n))) end
call('UNLINK', conversationOf(name), open)
call('PUBLISH', CHANNEL, 'T' .. name)
return 1 + releaseFiles(createdAt .. ':' .. name)`,
}

export const conversationScripts = Object.fromEntries(
  Object.entries(scripts).map(([name, body]) => [name, conversationHelpers + body]),
) as typeof scripts
