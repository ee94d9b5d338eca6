/** Callers written straight from the protocol: a client library would hide a repeated event. */
import { createHash, randomBytes, randomUUID } from 'node:crypto'
import { setMaxListeners } from 'node:events'
import { Readable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { createParser } from 'eventsource-parser'
import { Pool, type Dispatcher } from 'undici'
import { isEnding, type Event, type RunRecord } from './check.js'
import { answerFor, type Job } from './plan.js'
import { PATIENCE_MS } from './service.js'

/** The agent that takes the runs which are no part of the work. */
export const BYSTANDER = 'bystander'

export type Callers = ReturnType<typeof callers>

export interface Hooks {
  saw(event: Event): void
  /** A question is answered only once this has resolved. */
  mayAnswer?: Promise<unknown>
}

/** A reply that no fault explains. */
class Refusal extends Error {}

async function readStream(
  { body }: Dispatcher.ResponseData,
  receive: (envelope: any) => void,
): Promise<void> {
  const parser = createParser({ onEvent: ({ data }) => receive(JSON.parse(data)) })
  const decoder = new TextDecoder()
  for await (const bytes of body) parser.feed(decoder.decode(bytes, { stream: true }))
}

/** Repeats `step` through broken connections until it gives true, or `signal` aborts. */
async function persist(signal: AbortSignal, step: () => Promise<boolean>): Promise<void> {
  for (let wait = 20; !signal.aborted; wait = Math.min(wait * 2, 400)) {
    try {
      if (await step()) return
    } catch (error) {
      if (error instanceof Refusal) throw error
    }
    await sleep(wait)
  }
}

const sha256Of = (bytes: Buffer) => createHash('sha256').update(bytes).digest('hex')

/** In pieces, so that a fault can strike in the middle. */
async function* slowly(bytes: Buffer) {
  for (let at = 0; at < bytes.length; at += 64_000) yield sleep(10, bytes.subarray(at, at + 64_000))
}

export function callers(url: string, stopped: AbortSignal) {
  // Not `fetch`, which would take several times as much of the cores under test.
  const pool = new Pool(url)
  const waiting = new Set<AbortController>()
  stopped.addEventListener('abort', () => {
    for (const one of waiting) one.abort()
    void pool.destroy()
  })

  /** Gives `work` a signal that aborts once it has reported no progress for too long. */
  async function patiently<Result>(
    work: (signal: AbortSignal, progressed: () => void) => Promise<Result>,
  ) {
    const timeout = new AbortController()
    if (stopped.aborted) timeout.abort()
    setMaxListeners(0, timeout.signal)
    const timer = setTimeout(() => timeout.abort(), PATIENCE_MS)
    waiting.add(timeout)
    try {
      return await work(timeout.signal, () => void timer.refresh())
    } finally {
      clearTimeout(timer)
      waiting.delete(timeout)
    }
  }

  async function send(
    path: string,
    init: Partial<Dispatcher.RequestOptions>,
    allowed: number[] = [],
  ) {
    const response = await pool.request({ method: 'GET', ...init, path: `/api/paperclip${path}` })
    const status = response.statusCode
    if (status < 300 || allowed.includes(status)) return response
    const message = `HTTP ${status}: ${await response.body.text()}`
    throw status > 500 ? new Error(message) : new Refusal(message)
  }
  const get = (path: string): Promise<any> =>
    patiently(async (signal) => (await send(path, { signal })).body.json())

  async function upload(size: number, signal: AbortSignal): Promise<object> {
    const bytes = randomBytes(size)
    let file: any
    await persist(signal, async () => {
      const body = Readable.from(slowly(bytes))
      file = await (await send('/files?name=upload', { method: 'POST', body, signal })).body.json()
      return true
    })
    if (file?.sha256 !== sha256Of(bytes))
      throw new Refusal(`an upload gave ${JSON.stringify(file)}`)
    return file
  }

  /** Names a file in one more run, and deletes that, so that the collector looks at the file. */
  async function temptCollector(file: object, signal: AbortSignal): Promise<void> {
    const paperclip_id = `pc-${randomUUID()}`
    const payload = { paperclip_id, agent_id: BYSTANDER, action: 'glance', input: { file } }
    const headers = { 'content-type': 'application/json', prefer: 'respond-async' }
    const body = JSON.stringify({ version: '1.2', type: 'request', payload })
    const done = ({ body }: Dispatcher.ResponseData) => body.text().then(() => true)
    await persist(signal, () => send('', { method: 'POST', headers, body, signal }).then(done))
    await persist(signal, () =>
      send(`/runs/${paperclip_id}`, { method: 'DELETE', signal }, [404]).then(done),
    )
  }

  /** Starts a run, and reads it to its end, resuming after each break. */
  async function perform(
    job: Job,
    hooks: Hooks,
    signal: AbortSignal,
    progressed: () => void,
  ): Promise<RunRecord> {
    const { streams, cancelAt, thinksMs, uploadBytes } = job
    const request = job.request as RunRecord['request']
    const id = `pc-${randomUUID()}`
    const live: Event[] = []
    const record: RunRecord = { id, request, acknowledged: false, live, answers: [], refusals: [] }
    const refused = (error: Error) => void record.refusals.push(error.message)
    const notices: Promise<void>[] = []
    const file = uploadBytes && (await upload(uploadBytes, signal).catch(refused))
    if (file) request.input.file = file

    function post(type: string, fields: object, accept: object, allowed?: number[]) {
      const headers = { 'content-type': 'application/json', ...accept }
      const payload = { paperclip_id: id, ...fields }
      const body = JSON.stringify({ version: '1.2', type, payload })
      return send('', { method: 'POST', headers, body, signal }, allowed)
    }
    async function notify(type: string, fields: object, allowed?: number[], onOk?: () => void) {
      await persist(signal, async () => {
        const response = await post(type, fields, {}, allowed)
        if (response.statusCode === 200) onOk?.()
        return Boolean(await response.body.text())
      }).catch(refused)
    }
    async function answer({ seq, payload: { question_id, question } }: Event) {
      await hooks.mayAnswer
      if (thinksMs) await sleep(thinksMs)
      const value = thinksMs === undefined ? answerFor(request.input.key) : `answer-${seq}`
      // 409: the question died with its attempt, or was shown twice and has its answer.
      await notify('answer', { question_id, value }, [409], () => {
        record.answers!.push({ question, value })
      })
    }
    function receive({ type, payload }: any) {
      if (type === 'handshake') record.acknowledged = true
      if (type !== 'event') return
      live.push(payload)
      progressed()
      hooks.saw(payload)
      if (payload.event === 'input_required') notices.push(answer(payload))
      if (live.length !== cancelAt) return
      record.cancelled = true
      notices.push(notify('cancel', {}))
    }

    await persist(signal, async () => {
      // Once acknowledged, the request is never sent again: that would remake a lost run.
      if (record.acknowledged) {
        const headers = { 'last-event-id': String(live.at(-1)?.seq ?? 0) }
        await readStream(await send(`/runs/${id}/events`, { headers, signal }), receive)
      } else if (streams) {
        await readStream(await post('request', request, { accept: 'text/event-stream' }), receive)
      } else {
        receive(await (await post('request', request, { prefer: 'respond-async' })).body.json())
      }
      return live.some(isEnding)
    }).catch(refused)
    await Promise.all(notices)
    if (file) await temptCollector(file, signal).catch(refused)
    return record
  }

  /** A journal from its start, as far as it gets in time. Undefined if there is no such run. */
  async function stored(id: string, signal: AbortSignal): Promise<Event[] | undefined> {
    let events: Event[] | undefined
    await persist(signal, async () => {
      const response = await send(`/runs/${id}/events`, { signal }, [404])
      events = response.statusCode === 404 ? undefined : []
      await readStream(response, ({ payload }) => events!.push(payload))
      return true
    })
    return events
  }

  /** The id of every run of the work that is in the store. */
  async function list(): Promise<string[]> {
    const ids: string[] = []
    for (let query = ''; ;) {
      const { runs, next_cursor } = await get(`/runs?limit=100${query}`)
      ids.push(
        ...runs
          .filter((run: any) => run.agent_id !== BYSTANDER)
          .map((run: any) => run.paperclip_id),
      )
      if (!next_cursor) return ids
      query = `&cursor=${encodeURIComponent(next_cursor)}`
    }
  }

  async function requestOf(id: string): Promise<RunRecord['request']> {
    const { agent_id, action, input } = await get(`/runs/${id}?include=input`)
    return { agent_id, action, input }
  }

  /** Undefined if there is no such file, or it cannot be read in time. */
  async function digestOf(file_id: string, signal: AbortSignal): Promise<string | undefined> {
    let digest: string | undefined
    await persist(signal, async () => {
      // A file that has its record and has lost its bytes gets 503.
      const { statusCode, body } = await send(`/files/${file_id}`, { signal }, [404, 503])
      const bytes = Buffer.from(await body.arrayBuffer())
      if (statusCode === 200) digest = sha256Of(bytes)
      return true
    })
    return digest
  }

  return {
    perform: (job: Job, hooks: Hooks) =>
      patiently((...patience) => perform(job, hooks, ...patience)),
    stored: (id: string) => patiently((signal) => stored(id, signal)),
    digestOf: (id: string) => patiently((signal) => digestOf(id, signal)),
    pendingWebhooks: async () => (await get('/webhooks')).webhooks[0].pending as number,
    list,
    requestOf,
  }
}
