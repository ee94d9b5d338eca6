/** The scripts for the counters of the console's charts. */
export const counterScripts = {
  addCounters: `
for _, counter in ipairs(cjson.decode(ARGV[1])) do
  local group, expiry, name, count = unpack(counter)
  call('ZADD', P .. 'counters', expiry, group)
  call('HINCRBY', P .. 'counters:' .. group, name, count)
end`,

  // Gives how many hashes it removed.
  sweepCounters: `
local groups = upTo('counters', '(' .. ARGV[1])
for _, group in ipairs(groups) do
  call('UNLINK', P .. 'counters:' .. group)
  call('ZREM', P .. 'counters', group)
end
return #groups`,
}
