/** The scripts that read, answer and erase stored runs. */
import { BLOCK_RUNS } from '../../blocks.js'
import { PAGE_BYTES, PAGE_CHUNKS } from '../../chunks.js'
import { fileHelpers } from './files.js'
import { STEP } from './helpers.js'

/** The script that reads a page of one of a run's streams. */
const pageOf = (stream: 'journal' | 'steps'): string => `
local id, createdAt, after, most = unpack(ARGV)
if not isRun(fields(id, 'header'), createdAt) then return {} end
local chunks, bytes, from = {}, 0, '(0-' .. after
while bytes < ${PAGE_BYTES} and #chunks < tonumber(most or ${PAGE_CHUNKS}) do
  local found = call('XRANGE', P .. '${stream}:' .. id, from, '+', 'COUNT', 1)[1]
  if not found then break end
  table.insert(chunks, {tonumber(string.sub(found[1], 3)), found[2][2]})
  bytes, from = bytes + #found[2][2], '(' .. found[1]
end
return chunks`

export const runScripts = {
  answer: `
local id, createdAt, seq, signal, value = unpack(ARGV)
local header, agent, answered = fields(id, 'header', 'agent', 'answered')
if not agent or not isRun(header, createdAt) then return 0 end
if answered and tonumber(answered) >= tonumber(seq) then return 0 end
call('HSET', runOf(id), 'answer', signal, 'answered', seq, 'answer_value', value)
call('PUBLISH', CHANNEL, 'S' .. id)
return 1`,

  answerValue: `
local id, createdAt, seq = unpack(ARGV)
local header, answered = fields(id, 'header', 'answered')
return isRun(header, createdAt) and answered == seq and fields(id, 'answer_value')`,

  read: pageOf('journal'),
  steps: pageOf('steps'),

  // The runs of the first questions from a place on, in any of some indexes.
  asking: `
local from, limit, members, rows = ARGV[1], tonumber(ARGV[2]), {}, {}
for index = 3, #ARGV do
  for _, member in ipairs(call('ZRANGE', ARGV[index], '[' .. from, '+', 'BYLEX', 'LIMIT', 0, limit)) do
    table.insert(members, member)
  end
end
table.sort(members)
for index = 1, math.min(limit, #members) do
  local row = rowOf(string.sub(members[index], #from + 1))
  if row[1] then table.insert(rows, row) end
end
return rows`,

  // The runs of an index below a score, highest first.
  scan: `
local index, below, count = unpack(ARGV)
local rows = {}
for _, id in ipairs(call('ZRANGE', index, '(' .. below, '-inf', 'BYSCORE', 'REV', 'LIMIT', 0, count)) do
  local row = rowOf(id)
  if row[1] then table.insert(rows, row) else call('ZREM', index, id) end
end
return rows`,

  // The runs whose ids have a prefix and are in all of some indexes, from a number and below another,
  // highest first. It also gives the number that it has reached, unless no more are left.
  find: `
local from, below, count, prefix, index = unpack(ARGV, 1, 5)
local rows = {}
local function inAll(id)
  if string.sub(id, 1, #prefix) ~= prefix then return false end
  for other = 6, #ARGV do
    if not call('ZSCORE', ARGV[other], id) then return false end
  end
  return true
end
local most = (ARGV[6] or prefix ~= '') and math.max(count, ${STEP}) or tonumber(count)
local ids = call('ZRANGE', index, '(' .. below, from, 'BYSCORE', 'REV', 'LIMIT', 0, most)
for at, id in ipairs(ids) do
  local reached = (at == most or #rows == count - 1) and call('ZSCORE', index, id)
  if inAll(id) then
    local row = rowOf(id)
    if row[1] then table.insert(rows, row) else call('ZREM', index, id) end
  end
  if at == most or #rows == tonumber(count) then return {reached, rows} end
end
return {false, rows}`,

  // Gives 1 if it may have left names of files.
  erase: `${fileHelpers}
local id, n, holder = ARGV[1], ARGV[2], ARGV[3]
local stored, agent = fields(id, 'n', 'agent')
if stored ~= n or agent then return end
for index = 4, #ARGV do call('ZREM', ARGV[index], id) end
call('UNLINK', runOf(id), P .. 'journal:' .. id, P .. 'steps:' .. id)
local block = math.floor(n / ${BLOCK_RUNS})
if call('ZCOUNT', P .. 'all', block * ${BLOCK_RUNS}, (block + 1) * ${BLOCK_RUNS} - 1) == 0 then
  call('ZREM', P .. 'blocks:earliest', block)
  call('ZREM', P .. 'blocks:latest', block)
end
return releaseFiles(holder)`,
}
