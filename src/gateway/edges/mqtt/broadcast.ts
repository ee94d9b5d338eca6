import { LOCAL } from '../../runs/caller.js'
import { eventEnvelope } from '../conversation.js'
import type { Site } from '../http/call.js'
import type { Outbox } from './outbox.js'

/** Broadcast has no journal to catch up from, so events past this backlog are dropped. */
const MAX_UNSENT_BYTES = 16 * 1024 * 1024
/** About what it takes to hold a message, beside its text. */
const HOLDING_BYTES = 512

/** Publishes every event of every run. Gives a way to stop, which waits for what is unsent. */
export function broadcast(site: Site, outbox: Outbox, topic: string): () => Promise<unknown> {
  const { coordinator, log } = site
  let unsentBytes = 0
  let dropped = 0
  let last: Promise<unknown> = Promise.resolve()

  const stop = coordinator.feed(LOCAL, undefined, (entries) => {
    for (const entry of entries) {
      if (unsentBytes > MAX_UNSENT_BYTES) {
        if (!dropped++) log.warn('the MQTT broker is behind; broadcast events are being dropped')
        continue
      }
      const { agent_id, paperclip_id } = JSON.parse(entry.json) as Record<string, string>
      const text = eventEnvelope(entry)
      const bytes = Buffer.byteLength(text) + HOLDING_BYTES
      unsentBytes += bytes
      const address = { topic: `${topic}/events/${agent_id}/${paperclip_id}` }
      last = outbox.publish(address, text).then((unsent) => {
        unsentBytes -= bytes
        if (unsent) log.warn({ paperclip_id, cause: unsent.cause }, 'an event was not broadcast')
        if (unsentBytes || !dropped) return
        log.warn({ dropped }, 'MQTT broadcast has caught up')
        dropped = 0
      })
    }
  })
  return () => {
    stop()
    return last
  }
}
