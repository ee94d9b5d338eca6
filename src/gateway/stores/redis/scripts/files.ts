/** The scripts for files. A user is given as JSON, and a holder as its `holderKey`. */
import { NAMES_A_STEP } from '../../file-store.js'

/** For these scripts, and for those that erase a holder. */
export const fileHelpers = `
local function fileOf(id) return P .. 'file:' .. id end
local function aboutFile(id, ...) return unpack(call('HMGET', fileOf(id), ...)) end
local function fileRow(id)
  local user, bytes, status, version, savedBy, reference =
    aboutFile(id, 'user', 'bytes', 'status', 'version', 'saved_by', 'reference')
  return user and {id, user, bytes, call('ZSCORE', P .. 'looks', id), status, version, savedBy, reference}
end

-- Forgets those that Redis has evicted.
local function fileRows(index, ...)
  local rows = {}
  for _, id in ipairs(call('ZRANGE', index, ...)) do
    local row = fileRow(id)
    if row then table.insert(rows, row) else call('ZREM', index, id) end
  end
  return rows
end

local function usedBy(user) return tonumber(call('HGET', P .. 'file-bytes', user) or 0) end
local function count(user, bytes)
  if bytes ~= 0 and call('HINCRBY', P .. 'file-bytes', user, string.format('%d', bytes)) <= 0 then
    call('HDEL', P .. 'file-bytes', user)
  end
end

local function addFile(id, user, bytes, lookAt, savedBy, status, version, reference)
  call('HSET', fileOf(id), 'user', user, 'bytes', bytes, 'status', status, 'version', version,
    'saved_by', savedBy, 'reference', reference)
  call('ZADD', P .. 'files:' .. user, 0, id)
  call('ZADD', P .. 'looks', lookAt, id)
  count(user, tonumber(bytes))
end

local function changeFile(id, status, bytes, lookAt)
  local user, earlier = aboutFile(id, 'user', 'bytes')
  call('HSET', fileOf(id), 'status', status, 'bytes', bytes)
  call('HINCRBY', fileOf(id), 'version', 1)
  call('ZADD', P .. 'looks', lookAt, id)
  count(user, bytes - earlier)
end

local function unname(id, holder)
  call('ZREM', P .. 'holders:' .. id, holder)
  call('ZREM', P .. 'named:' .. holder, id)
end

-- Removes some of an erased holder's names. Gives 1 if there may be more.
local function releaseFiles(holder)
  local ids = call('ZRANGE', P .. 'named:' .. holder, 0, ${NAMES_A_STEP - 1})
  for _, id in ipairs(ids) do
    unname(id, holder)
    if aboutFile(id, 'user') then
      call('HINCRBY', fileOf(id), 'version', 1)
      call('ZADD', P .. 'looks', 0, id)
    end
  end
  return #ids == ${NAMES_A_STEP} and 1 or 0
end
`

/** Those that collection uses begin with a removal, which a Redis that is full allows. */
const scripts = {
  file: `return fileRow(ARGV[1])`,
  filesOfUser: `return fileRows(P .. 'files:' .. ARGV[1], '(' .. ARGV[2], '+', 'BYLEX', 'LIMIT', 0, ARGV[3])`,
  dueFiles: `return fileRows(P .. 'looks', '-inf', ARGV[1], 'BYSCORE', 'LIMIT', 0, ARGV[2])`,

  reserveFile: `
local id, user, bytes, lookAt, savedBy, quota = unpack(ARGV)
if aboutFile(id, 'user') then return 1 end
if usedBy(user) + bytes > tonumber(quota) then return 0 end
addFile(id, user, bytes, lookAt, savedBy, 'uploading', 0, '')
return 1`,

  renewFile: `
local id, bytes, lookAt, quota = unpack(ARGV)
local user, earlier, status = aboutFile(id, 'user', 'bytes', 'status')
if status ~= 'uploading' then return 'gone' end
if bytes - earlier > 0 and usedBy(user) + bytes - earlier > tonumber(quota) then return 'full' end
changeFile(id, status, bytes, lookAt)
return 'renewed'`,

  completeFile: `
local id, size, lookAt, reference = unpack(ARGV)
local bytes, status = aboutFile(id, 'bytes', 'status')
if status ~= 'uploading' or bytes - size < 0 then return 0 end
call('HSET', fileOf(id), 'reference', reference)
changeFile(id, 'stored', size, lookAt)
return 1`,

  // Gives the positions of those that are missing.
  nameFiles: `
local holder, now, missing = ARGV[1], ARGV[2], {}
for index = 3, #ARGV do
  if aboutFile(ARGV[index], 'status') ~= 'stored' then table.insert(missing, index - 3) end
end
if #missing > 0 then return missing end
for index = 3, #ARGV do
  call('ZADD', P .. 'holders:' .. ARGV[index], now, holder)
  call('ZADD', P .. 'named:' .. holder, 0, ARGV[index])
  call('HINCRBY', fileOf(ARGV[index]), 'version', 1)
end
return missing`,

  // The names from a position on, each as a holder and a time.
  fileNames: `
local id, from, limit = unpack(ARGV)
local found, names = call('ZRANGE', P .. 'holders:' .. id, from, from + limit - 1, 'WITHSCORES'), {}
for index = 1, #found, 2 do table.insert(names, {found[index], found[index + 1]}) end
return names`,

  unnameFile: `
for index = 2, #ARGV, 2 do
  local namedAt = call('ZSCORE', P .. 'holders:' .. ARGV[1], ARGV[index])
  if tonumber(namedAt) == tonumber(ARGV[index + 1]) then unname(ARGV[1], ARGV[index]) end
end`,

  releaseFiles: `return releaseFiles(ARGV[1])`,

  postponeFile: `
local id, lookAt, version = unpack(ARGV)
if aboutFile(id, 'version') ~= version then return end
call('ZREM', P .. 'looks', id)
call('ZADD', P .. 'looks', lookAt, id)`,

  markFile: `
local id, lookAt, version = unpack(ARGV)
local stored = aboutFile(id, 'version')
if not stored or stored ~= (version or stored) then return 0 end
call('HDEL', fileOf(id), 'reference')
changeFile(id, 'deleting', 0, lookAt)
return 1`,

  // Gives 1 if it must be called again.
  removeFile: `
local id = ARGV[1]
local user, status = aboutFile(id, 'user', 'status')
if status ~= 'deleting' then return 0 end
local holders = call('ZRANGE', P .. 'holders:' .. id, 0, ${NAMES_A_STEP - 1})
for _, holder in ipairs(holders) do unname(id, holder) end
if #holders == ${NAMES_A_STEP} then return 1 end
call('ZREM', P .. 'files:' .. user, id)
call('ZREM', P .. 'looks', id)
call('UNLINK', fileOf(id))
return 0`,

  // For a copy.
  importFile: `addFile(unpack(ARGV))`,
}

export const fileScripts = Object.fromEntries(
  Object.entries(scripts).map(([name, body]) => [name, fileHelpers + body]),
) as typeof scripts
