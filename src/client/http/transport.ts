import { refusal, type PaperclipError } from '../../protocol/failures.js'
import { envelope, type AgentContract, type RunEvent } from '../../protocol/messages.js'
import type { StartPayload, Transport, Watcher } from '../transport.js'
import { isPassing, type Connection, type Exchange } from './connection.js'
import { readFeed } from './feed.js'
import { sharedStreams } from './shared-streams.js'

const post = (type: string, payload: object, headers?: object): Exchange => ({
  method: 'POST',
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(envelope(type, payload)),
})

const query = (filter: object): URLSearchParams =>
  new URLSearchParams(
    Object.entries(filter)
      .filter(([, value]) => value != null)
      // A Date becomes a timestamp. An invalid one is sent as it is, for the gateway to refuse.
      .map(([name, value]) => [name, (value as Date).toJSON?.() ?? value]),
  )

export function httpTransport(connection: Connection): Transport {
  const watch = sharedStreams(connection)

  /** Every message here is safe to send twice: a start carries its id, and an answer its question's. */
  async function persist<Reply>(
    send: (again: boolean) => Promise<Reply>,
    ...kinds: string[]
  ): Promise<Reply> {
    const backoff = connection.backoff()
    for (let again = false; ; again = true) {
      try {
        return await send(again)
      } catch (error) {
        if (!isPassing(error, 'network', ...kinds)) throw error
        await backoff.wait(error)
      }
    }
  }

  const get = <Reply>(path: string, ...kinds: string[]) =>
    persist(() => connection.send<Reply>(path, {}), ...kinds)

  const erase = (path: string) =>
    persist((again) =>
      connection.send<void>(path, { method: 'DELETE' }).catch((error: PaperclipError) => {
        // The try whose reply was lost may have erased it.
        if (!again || error.code !== 'unknown_run') throw error
      }),
    )

  /** A page cannot spare a connection for each run, so it cancels for itself as it goes away. */
  async function startInBrowser(request: StartPayload, watcher: Watcher): Promise<void> {
    const { on_disconnect, ...meta } = request.meta ?? {}
    if (on_disconnect === 'cancel') {
      const cancel = { ...post('cancel', { paperclip_id: request.paperclip_id }), keepalive: true }
      const leave = () => void connection.send('', cancel).catch(() => {})
      addEventListener('pagehide', leave, { signal: watcher.signal })
    }
    const exchange = post('request', { ...request, meta }, { prefer: 'respond-async' })
    await persist(() => connection.send('', exchange))
    watch(watcher)
  }

  /** One round trip: the reply is the journal. If that breaks, a shared stream takes over. */
  function startStreaming(request: StartPayload, watcher: Watcher): Promise<void> {
    const exchange = post('request', request)
    return new Promise((resolve, reject) => {
      let stored = false
      const onMessage: Exchange['onMessage'] = ({ type, payload }) => {
        if (type === 'event') watcher.receive(payload as RunEvent)
        else if (type !== 'handshake') return
        stored = true
        resolve()
      }
      persist(async () => {
        try {
          await connection.send('', { ...exchange, onMessage })
          throw refusal('network_error', 'The stream closed before its handshake.')
        } catch (error) {
          if (!stored) throw error
          watch(watcher)
        }
      }).catch(reject)
    })
  }

  return {
    status: connection.status,
    // Expo defines a location without being a page.
    start:
      globalThis.location && 'addEventListener' in globalThis ? startInBrowser : startStreaming,
    watch,
    feed: (filter, reader) => readFeed(connection, `/events?${query(filter)}`, 'event', reader),
    watchQuestions: (filter, reader) =>
      readFeed(connection, `/questions?${query(filter)}`, 'questions', reader),
    watchConversations: (reader) => readFeed(connection, '/conversations', 'conversation', reader),
    cancel: (payload) => persist(() => connection.send('', post('cancel', payload)), 'gateway'),
    answer(payload) {
      const exchange = post('answer', payload)
      return persist(() => connection.send('', exchange), 'gateway')
    },
    snapshot: (id, includeInput) => get(`/runs/${id}${includeInput ? '?include=input' : ''}`),
    runs: (filter) => get(`/runs?${query(filter)}`),
    questions: (filter) => get(`/questions?${query(filter)}`),
    agents: async () => (await get<{ agents: AgentContract[] }>('/agents')).agents,
    delete: (id) => erase(`/runs/${id}`),
    deleteUser: (user_id) => erase(`/runs?${query({ user_id })}`),
    conversations: (filter) => get(`/conversations?${query(filter)}`, 'gateway'),
    turns: (id, filter) => get(`/conversations/${id}?${query(filter)}`, 'gateway'),
    deleteConversation: (id) => erase(`/conversations/${id}`),
    files: async () => (await import('../files/http.js')).httpFiles(connection),
    usage: (filter) => get(`/usage?${query(filter)}`),
  }
}
