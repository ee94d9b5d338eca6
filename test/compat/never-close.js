// Loaded into a gateway, so that it dies between the end of a turn and the closing of it.
import { RedisConversations } from '../../dist/gateway/stores/redis/conversations.js'
import { SqliteConversations } from '../../dist/gateway/stores/sqlite/conversations.js'

for (const { prototype } of [RedisConversations, SqliteConversations]) {
  const { close } = prototype
  prototype.close = function (key, turn) {
    return key.conversation_id === 'unclosed' ? new Promise(() => {}) : close.call(this, key, turn)
  }
}
