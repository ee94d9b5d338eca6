/** The scripts of `paperclip store copy`. */
import { conversationHelpers } from './conversations.js'
import { STEP } from './helpers.js'

/** A page ends with whatever takes it past this size. */
const PAGE_BYTES = 1024 * 1024

export const transferScripts = {
  // Gives the number that it has reached, if there was a run after the given one, and the runs.
  exportRuns: `
local found = call('ZRANGE', P .. 'all', '(' .. ARGV[1], '+inf', 'BYSCORE', 'LIMIT', 0, ${STEP}, 'WITHSCORES')
local reached, runs, bytes = false, {}, 0
for index = 1, #found, 2 do
  local row, request, answer = rowOf(found[index]), fields(found[index], 'request', 'answer_value')
  reached = found[index + 1]
  if row[1] then
    table.insert(runs, {row, request, answer})
    for _, text in ipairs(row) do bytes = bytes + #(text or '') end
    bytes = bytes + #request + #(answer or '')
    if bytes >= ${PAGE_BYTES} then break end
  end
end
return {reached, runs}`,

  // The chunks of some runs, those of the first from after a place. Each has its run's position.
  exportChunks: `
local stream, from, chunks, bytes = ARGV[1], '(0-' .. ARGV[2], {}, 0
for index = 3, #ARGV do
  while true do
    local found = call('XRANGE', P .. stream .. ':' .. ARGV[index], from, '+', 'COUNT', 1)[1]
    if not found then break end
    table.insert(chunks, {index - 3, tonumber(string.sub(found[1], 3)), found[2][2]})
    bytes, from = bytes + #found[2][2], '(' .. found[1]
    if bytes >= ${PAGE_BYTES} then return {chunks, 1} end
  end
  from = '-'
end
return {chunks, 0}`,

  exportConversation: `${conversationHelpers}
return {summaryOf(ARGV[1]), call('ZCARD', P .. 'open:' .. ARGV[1]), (about(ARGV[1], 'ended_at'))}`,

  exportTurns: `${conversationHelpers}
local name, after = unpack(ARGV)
local turns, bytes = {}, 0
while #turns < ${STEP} and bytes < ${PAGE_BYTES} do
  local n = after + #turns + 1
  local link, body = about(name, 'link:' .. n, 'body:' .. n)
  if not link then break end
  table.insert(turns, {link, body})
  bytes = bytes + #body
end
return turns`,

  importWaiting: `enqueue(unpack(ARGV))`,

  importConversation: `${conversationHelpers}
local name, createdAt, updatedAt, endedAt, title, turns, open = unpack(ARGV)
call('HSET', conversationOf(name), 'created_at', createdAt, 'updated_at', updatedAt,
  'ended_at', endedAt, 'title', title, 'turns', turns)
local index, member = listed(name, updatedAt)
call('ZADD', index, 0, member)
if open == '0' then call('ZADD', P .. 'idle', endedAt, name) end`,

  // Keeps the turn's run from the sweep.
  importOpenTurn: `
local name, n, id, createdAt = unpack(ARGV)
if call('ZADD', P .. 'open:' .. name, n, n) == 0 or not isRun(fields(id, 'header'), createdAt) then return end
call('HSET', runOf(id), 'open_turn', call('ZSCORE', P .. 'ended', id) or '')
call('ZREM', P .. 'ended', id)`,
}
