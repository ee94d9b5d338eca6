/** The scripts for usage. A record is two lines of JSON: its user, or nothing, and the rest. */
import { USAGE_PAGE } from '../../usage-store.js'

/** A part of `write`. A record that has lost its user does not get it back. */
export const writeUsage = `
if facts.usage then
  local member, user, rest, indexes = unpack(facts.usage)
  local earlier = call('HGET', P .. 'usage', member)
  call('HSET', P .. 'usage', member, (earlier and string.match(earlier, '^[^\\n]*') or user) .. '\\n' .. rest)
  for _, index in ipairs(earlier and {} or indexes) do call('ZADD', index, 0, member) end
end`

export const usageScripts = {
  usage: `
local index, after, before = unpack(ARGV)
local records = {}
for _, member in ipairs(call('ZRANGE', index, '(' .. after, '(' .. before, 'BYLEX', 'LIMIT', 0, ${USAGE_PAGE})) do
  records[#records + 1] = call('HGET', P .. 'usage', member) or nil
end
return records`,

  // Gives how many are left. It begins with a removal, which a Redis that is full allows.
  anonymize: `
local index = ARGV[1]
for _, member in ipairs(call('ZRANGE', index, 0, ${USAGE_PAGE - 1})) do
  call('ZREM', index, member)
  local record = call('HGET', P .. 'usage', member)
  if record then call('HSET', P .. 'usage', member, string.match(record, '\\n.*')) end
end
return call('ZCARD', index)`,
}
