import { messageOf } from '../../../protocol/failures.js'
import { isEnding } from '../../../protocol/flow.js'
import { LOCAL } from '../../runs/caller.js'
import { eventEnvelope } from '../peer-messages.js'
import type { Site } from '../http/call.js'
import type { Outbox } from './outbox.js'

/** Broadcast has no journal to catch up from, so events past this backlog are dropped. */
const MAX_UNSENT_BYTES = 16 * 1024 * 1024
/** About what it takes to hold a message, beside its text. */
const HOLDING_BYTES = 1024

/** Publishes every event of every run. Gives a way to stop, which waits for what is unsent. */
export function broadcast(site: Site, outbox: Outbox, prefix: string): () => Promise<unknown> {
  const { service, config, log } = site
  const topics = new Map<string, Promise<string>>()
  const unsent = new Set<Promise<void>>()
  let unsentBytes = 0
  let dropped = 0

  /** An event does not name its agent, so that is read once for each run. */
  function topicOf(id: string): Promise<string> {
    if (topics.has(id)) return topics.get(id)!
    // The endings of some may have been dropped.
    if (topics.size > config.paperclip.max_live_runs) topics.delete(topics.keys().next().value!)
    const topic = service
      .summary(LOCAL, id)
      .then(({ agent_id }) => `${prefix}/events/${agent_id}/${id}`)
    topic.catch(() => topics.delete(id))
    topics.set(id, topic)
    return topic
  }

  async function publish(paperclip_id: string, text: string): Promise<void> {
    const bytes = Buffer.byteLength(text) + HOLDING_BYTES
    unsentBytes += bytes
    const failed = await topicOf(paperclip_id).then(
      (topic) => outbox.publish({ topic }, text),
      (error) => ({ cause: messageOf(error) }),
    )
    unsentBytes -= bytes
    if (failed) log.warn({ paperclip_id, cause: failed.cause }, 'an event was not broadcast')
    if (unsentBytes || !dropped) return
    log.warn({ dropped }, 'MQTT broadcast has caught up')
    dropped = 0
  }

  const stop = service.feed(LOCAL, undefined, (entries) => {
    const { paperclip_id } = JSON.parse(entries[0]!.json) as { paperclip_id: string }
    for (const entry of entries) {
      if (unsentBytes <= MAX_UNSENT_BYTES) {
        const sending = publish(paperclip_id, eventEnvelope(entry))
        unsent.add(sending)
        void sending.then(() => unsent.delete(sending))
      } else if (!dropped++) {
        log.warn('the MQTT broker is behind; broadcast events are being dropped')
      }
      if (isEnding(entry.event)) topics.delete(paperclip_id)
    }
  })
  return () => {
    stop()
    return Promise.all(unsent)
  }
}
