/** The scripts for pending webhooks. A write of a run adds them. */
import { CLAIM_MS, WEBHOOKS_A_STEP } from '../../webhook-store.js'

/** Each index of users has the score 0, so that the keys of one run can be found by how they begin. */
const addWebhook = `
local function addWebhook(row, response)
  local hash, due = P .. 'webhook:' .. row.key, P .. 'webhooks:due:' .. row.receiver
  local theirs = P .. 'webhooks:of:' .. row.user
  call('HSET', hash, 'message', row.message, 'tries', 0, 'due_in', due, 'user_in', theirs)
  if row.has_response then call('HSET', hash, 'response', response) end
  call('ZADD', due, row.due_at, row.key)
  call('ZADD', theirs, 0, row.key)
  call('ZADD', P .. 'webhooks:until', row['until'], row.key)
end`

/** A part of the script `write`. */
export const writeWebhooks = `
if facts.webhooks then${addWebhook}
  for _, row in ipairs(facts.webhooks.rows) do addWebhook(row, facts.webhooks.response) end
end`

const helpers = `
local function hashOf(key) return P .. 'webhook:' .. key end

local function removeWebhook(key)
  for _, index in ipairs(call('HMGET', hashOf(key), 'due_in', 'user_in')) do
    if index then call('ZREM', index, key) end
  end
  call('ZREM', P .. 'webhooks:until', key)
  call('UNLINK', hashOf(key))
end

local function postpone(key, time)
  local due = call('HGET', hashOf(key), 'due_in')
  if due then call('ZADD', due, time, key) end
  return due
end
`

const scripts = {
  // It forgets those that Redis has evicted.
  takeWebhooks: `
local due, now, limit, bytes = P .. 'webhooks:due:' .. ARGV[1], tonumber(ARGV[2]), ARGV[3], tonumber(ARGV[4])
local taken = {}
for _, key in ipairs(call('ZRANGEBYSCORE', due, '-inf', ARGV[2], 'LIMIT', 0, limit)) do
  if bytes <= 0 then break end
  if postpone(key, now + ${CLAIM_MS}) then
    table.insert(taken, call('HMGET', hashOf(key), 'tries', 'message', 'response'))
    bytes = bytes - call('HSTRLEN', hashOf(key), 'response')
  else
    call('ZREM', due, key)
  end
end
return taken`,

  renewWebhooks: `
for index = 2, #ARGV do postpone(ARGV[index], tonumber(ARGV[1]) + ${CLAIM_MS}) end`,

  settleWebhooks: `
for _, one in ipairs(cjson.decode(ARGV[1])) do
  if not one.again then removeWebhook(one.key)
  elseif postpone(one.key, one.again.due_at) then call('HSET', hashOf(one.key), 'tries', one.again.tries) end
end`,

  expireWebhooks: `
local keys = call('ZRANGEBYSCORE', P .. 'webhooks:until', '-inf', '(' .. ARGV[1], 'LIMIT', 0, ${WEBHOOKS_A_STEP})
for _, key in ipairs(keys) do removeWebhook(key) end
return keys`,

  eraseWebhookResponses: `
for index = 2, #ARGV do
  local from, to = '(' .. ARGV[index] .. ':', '(' .. ARGV[index] .. ';'
  for _, key in ipairs(call('ZRANGE', P .. 'webhooks:of:' .. ARGV[1], from, to, 'BYLEX')) do
    call('HDEL', hashOf(key), 'response')
  end
end`,

  eraseUserWebhooks: `
local theirs = P .. 'webhooks:of:' .. ARGV[1]
local keys = call('ZRANGE', theirs, 0, ${WEBHOOKS_A_STEP - 1})
for _, key in ipairs(keys) do
  call('ZREM', theirs, key)
  removeWebhook(key)
end
return #keys`,

  importWebhook: `${addWebhook}
local written = cjson.decode(ARGV[1])
addWebhook(written.rows[1], written.response)`,
}

export const webhookScripts = Object.fromEntries(
  Object.entries(scripts).map(([name, body]) => [name, helpers + body]),
) as typeof scripts
