import { randomUUID } from 'node:crypto'
import { expect } from 'vitest'
import { checkJournal } from './journal.js'
import { readStream } from './sse.js'

type Headers = Record<string, string>

export const newId = () => `pc-${randomUUID()}`

export const envelope = (type: string, payload: unknown, version = '1.2') => ({
  version,
  type,
  payload,
})

/** A request for the `work` action of the agent `worker`, unless `fields` says otherwise. */
export const request = (fields: object = {}, version?: string) =>
  envelope('request', { agent_id: 'worker', action: 'work', ...fields }, version)

async function readReply(response: Response) {
  const text = await response.text()
  const isJson = text && response.headers.get('content-type')?.includes('json')
  const body = isJson ? JSON.parse(text) : undefined
  const { data, metadata } = body?.payload ?? {}
  const { status, headers } = response
  return { status, headers, text, body, data, metadata, code: metadata?.code }
}

async function opened(response: Response) {
  if (response.status !== 200) expect.fail(`HTTP ${response.status}: ${await response.text()}`)
  expect(response.headers.get('content-type')).toContain('text/event-stream')
  return readStream(response)
}

/** The gateway's HTTP routes, through plain `fetch`. Paths are relative to `/api/paperclip`. */
export function caller(url: string, token?: string, fetch = globalThis.fetch) {
  const api = `${url}/api/paperclip`
  const bearer: Headers = token ? { authorization: `Bearer ${token}` } : {}
  const send = (body: unknown, headers?: Headers, signal?: AbortSignal) =>
    fetch(api, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...bearer, ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
      signal,
    })
  /** Posts an envelope, or a string as it is. */
  const post = (...args: Parameters<typeof send>) => send(...args).then(readReply)
  const get = (path: string, headers?: Headers) =>
    fetch(api + path, { headers: { ...bearer, ...headers } }).then(readReply)
  const watch = (path: string, headers?: Headers) =>
    fetch(api + path, { headers: { ...bearer, ...headers } }).then(opened)
  /** Waits for a run to end, and returns its checked journal. */
  const journal = async (id: string) =>
    checkJournal(await (await watch(`/runs/${id}/events`)).all())

  const snapshot = async (id: string) => (await get(`/runs/${id}`)).body

  return {
    url,
    post,
    get,
    watch,
    journal,
    call: (fields?: object, headers?: Headers) => post(request(fields), headers),
    stream: (fields?: object, headers?: Headers) =>
      send(request(fields), { accept: 'text/event-stream', ...headers }).then(opened),
    /** Starts a run without waiting for it, and returns its id. */
    async start(fields?: object): Promise<string> {
      const reply = await post(request(fields), { prefer: 'respond-async' })
      expect(reply.status, reply.text).toBe(202)
      return reply.body.payload.paperclip_id
    },
    /** Waits for a run, and returns the reply with its journal as `events`. */
    async run(fields?: object) {
      const id = newId()
      const reply = await post(request({ paperclip_id: id, ...fields }))
      return { ...reply, id, events: await journal(id) }
    },
    snapshot,
    /** Waits until the run's snapshot has these fields. */
    reaches: (id: string, fields: object) => expect.poll(() => snapshot(id)).toMatchObject(fields),
    list: async (query = ''): Promise<string[]> =>
      (await get(`/runs?${query}`)).body.runs.map((run: any) => run.paperclip_id),
    cancel: (paperclip_id: string, reason?: string) =>
      post(envelope('cancel', { paperclip_id, reason })),
    answer: (paperclip_id: string, value: unknown, question_id = 'q1') =>
      post(envelope('answer', { paperclip_id, question_id, value })),
    delete: (path: string) =>
      fetch(api + path, { method: 'DELETE', headers: bearer }).then(readReply),
  }
}
