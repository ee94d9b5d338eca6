/** The scripts for the store's own stamps, its outbox and its values. */
export const storeScripts = {
  // Always a write, which a Redis that is full or read-only refuses.
  heartbeat: `
local format, generation = unpack(ARGV)
call('SET', P .. 'format', format, 'NX')
if call('SET', P .. 'generation', generation, 'NX') then call('PUBLISH', CHANNEL, 'G') end
return {call('GET', P .. 'format'), call('GET', P .. 'generation')}`,

  // Takes those of these messages that no gateway has claimed.
  claimMessages: `
local now, messages = tonumber(ARGV[1]), {}
for index = 2, #ARGV do
  local claimedUntil = call('ZSCORE', P .. 'outbox:claims', ARGV[index])
  if claimedUntil and tonumber(claimedUntil) <= now then
    call('ZADD', P .. 'outbox:claims', now + TAKEOVER, ARGV[index])
    table.insert(messages, call('HGET', P .. 'outbox', ARGV[index]) or nil)
  end
end
return messages`,

  removeMessage: `
call('ZREM', P .. 'outbox:claims', ARGV[1])
call('HDEL', P .. 'outbox', ARGV[1])`,

  setValue: `
local key, value, existing = unpack(ARGV)
local earlier = call('GET', P .. 'value:' .. key)
if earlier and (existing == 'keep' or earlier == value) then return earlier end
call('SET', P .. 'value:' .. key, value)
call('SADD', P .. 'values', key)
return value`,

  deleteValue: `
call('SREM', P .. 'values', ARGV[1])
call('DEL', P .. 'value:' .. ARGV[1])`,
}
