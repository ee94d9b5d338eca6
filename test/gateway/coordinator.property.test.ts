import { setTimeout as sleep } from 'node:timers/promises'
import fc from 'fast-check'
import { afterEach, expect, it, vi } from 'vitest'
import { createLog } from '../../src/gateway/log.js'
import type { Backend, Sink } from '../../src/gateway/backends/backend.js'
import { LOCAL } from '../../src/gateway/runs/caller.js'
import { ByteBudget } from '../../src/gateway/budget/budget.js'
import { createEngine } from '../../src/gateway/engine.js'
import { openStore, storeConfig } from '../../src/gateway/stores/index.js'
import { tempFolder } from '../support/folder.js'
import { onSharedStore, storeFor } from '../support/gateway.js'

const TIMEOUT_MS = 5_000
const ENDINGS = ['completed', 'failed', 'cancelled']
const backoff = { type: 'exponential_backoff', max_attempts: 4, base_delay_ms: 50 }

/** What an agent may do to an attempt, in order or not. */
const MOVES: Record<string, (attempt: Sent) => void> = {
  begin: (a) => (a.say('handshake', { status: 'accepted' }), a.event('started')),
  accept: (a) => a.say('handshake', { status: 'accepted' }),
  defer: (a) => a.say('handshake', { status: 'deferred' }),
  reject: (a) =>
    a.say('handshake', { status: 'rejected', failure: { error: 'busy', retryable: true } }),
  redeploy: (a) => a.say('handshake', { status: 'accepted', agent_version: '2' }),
  started: (a) => a.event('started'),
  delta: (a) => a.event('delta', { text: 'x' }),
  repeat: (a) => a.event('delta', { text: 'x' }, 1),
  skip: (a) => a.event('delta', { text: 'x' }, 99),
  undeclared: (a) => a.event('surprise'),
  ask: (a) => a.event('input_required', { question_id: 'q', question: 'Go on?' }),
  beginAndAsk: (a) => (MOVES.begin!(a), MOVES.ask!(a)),
  complete: (a) => a.event('completed', { data: {} }),
  misfit: (a) => a.event('completed', { data: 1 }),
  fail: (a) => a.event('failed', { error: 'no' }),
  failAndRetry: (a) => a.event('failed', { error: 'no', retry_strategy: backoff }),
  garbage: (a) => a.sink.message(42),
  cut: (a) => a.sink.closed({ how: 'broken', what: 'lost its connection' }),
}
const likely = ['begin', 'begin', 'begin', 'beginAndAsk', 'delta', 'complete', 'failAndRetry']

class Sent {
  constructor(
    readonly request: any,
    readonly sink: Sink,
  ) {}

  say(type: string, fields: object) {
    const { paperclip_id } = this.request
    this.sink.message({ version: '1.2', type, payload: { paperclip_id, ...fields } })
  }

  event(event: string, payload = {}, seq?: number) {
    this.say('event', { event, payload, ...(seq && { seq }) })
  }
}

const step = fc.record({
  run: fc.nat(2),
  /** Counted back from the newest attempt, so that ended ones speak too. */
  age: fc.constantFrom(0, 0, 0, 0, 1),
  move: fc.oneof(
    { weight: 12, arbitrary: fc.constantFrom(...likely, ...Object.keys(MOVES)) },
    { weight: 2, arbitrary: fc.constantFrom('cancel', 'restart', 'answer', 'answer') },
  ),
  /** Undefined: the next step comes in the same turn of the event loop. */
  wait: fc.constantFrom(undefined, undefined, 0, 0, 0, 60, 200, 600, 2_000),
})

const scenario = fc.record({
  idempotent: fc.boolean(),
  resumable: fc.boolean(),
  max_concurrent: fc.constantFrom(1, 2, undefined),
  fallback: fc.constantFrom([], ['backup'], ['cache', 'backup']),
  steps: fc.array(step, { minLength: 10, maxLength: 40 }),
})
type Scenario = typeof scenario extends fc.Arbitrary<infer Value> ? Value : never

async function pass(ms: number) {
  vi.advanceTimersByTime(ms)
  for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate)
  if (onSharedStore) await sleep(5)
}

async function open(folder: string, { steps, resumable, ...settings }: Scenario, sent: Sent[]) {
  const actions = { work: { output: { type: 'object' } } }
  const backend: Backend = {
    reattaches: true,
    describe: async () => ({ agent_id: 'a', version: '1', resumable, actions }),
    send(request, sink) {
      sent.push(new Sent(request, sink))
      queueMicrotask(() => sink.sent())
      return { close() {} }
    },
    deliver: async () => true,
    close: async () => {},
  }
  const common = { retry: { max_attempts: 3, base_delay_ms: 50 }, may_call: [] }
  const log = createLog('silent')
  const engine = await createEngine({
    files: { collect: async () => {}, eraseUser: async () => {} },
    budget: new ByteBudget({ max_message_bytes: 2 ** 20 }),
    store: await openStore(storeConfig.parse(storeFor(folder)), folder, log),
    specs: [
      { id: 'main', settings: { ...common, ...settings, fallback: [...settings.fallback] } },
      { id: 'backup', settings: { ...common, fallback: [] } },
    ].map((spec) => ({ ...spec, identity: spec.id, connect: () => backend })),
    settings: {
      timeout_ms: TIMEOUT_MS,
      handshake_timeout_ms: 500,
      answer_timeout_ms: TIMEOUT_MS,
      shutdown_grace_ms: 0,
      debug: false,
      max_live_runs: 100,
    },
    log,
    observe: () => ({ created() {}, handshake() {}, retried() {}, ended() {} }),
    gatewayUrl: () => undefined,
  })
  await engine.agents.tried
  await engine.start()
  return engine
}

async function play(folder: string, plan: Scenario) {
  const sent: Sent[] = []
  let engine = await open(folder, plan, sent)
  try {
    const ids: string[] = []
    for (let n = 0; n < 3; n++) {
      ids.push((await engine.service.start(LOCAL, { agent_id: 'main', action: 'work' }, {})).id)
    }
    await pass(0)

    for (const { run, age, move, wait } of plan.steps) {
      const paperclip_id = ids[run]!
      const attempt = sent.filter((one) => one.request.paperclip_id === paperclip_id).at(-1 - age)
      if (move === 'cancel') {
        engine.service.cancel(LOCAL, { paperclip_id }).catch(() => {})
      } else if (move === 'answer') {
        const answer = { paperclip_id, question_id: 'q', value: age }
        engine.service.answer(LOCAL, answer).catch(() => {})
      } else if (move === 'restart') {
        await engine.stop()
        engine = await open(folder, plan, sent)
      } else if (attempt) {
        MOVES[move]?.(attempt)
      }
      if (wait !== undefined) await pass(wait)
    }
    for (let n = 0; n < 4; n++) await pass(TIMEOUT_MS)

    const journals = []
    for (const id of ids) {
      const statusNow = async () => (await engine.service.snapshot(LOCAL, id)).status
      // A server keeps real time, so its timers cannot all be skipped at once.
      for (let n = 0; onSharedStore && n < 2_000 && !ENDINGS.includes(await statusNow()); n++) {
        await pass(TIMEOUT_MS)
      }
      const status = await statusNow()
      expect(ENDINGS).toContain(status)
      const events = []
      for await (const entries of (await engine.service.watch(LOCAL, id, 0))!) {
        events.push(...entries.map(({ json }) => JSON.parse(json)))
      }
      const { last_seq } = await engine.service.snapshot(LOCAL, id)
      const requests = sent.map(({ request }) => request).filter((one) => one.paperclip_id === id)
      journals.push({ status, last_seq, events, requests })
    }
    return journals
  } finally {
    await engine.stop()
  }
}

afterEach(() => void vi.useRealTimers())

it('keeps every journal gapless, with one ending, whatever happens in whatever order', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] })
  const folder = tempFolder()
  const seen = new Set<string>()

  const property = fc.asyncProperty(scenario, async (plan) => {
    for (const { status, last_seq, events, requests } of await play(folder, plan)) {
      expect(events.map(({ seq }) => seq)).toEqual(
        Array.from({ length: last_seq }, (_, n) => n + 1),
      )
      expect(events.filter(({ event }) => ENDINGS.includes(event))).toEqual([events.at(-1)])
      expect(events.at(-1).event).toBe(status)

      const starts = requests.filter((request) => request.resume_after === undefined)
      expect(new Set(starts.map(({ attempt }) => attempt)).size).toBe(starts.length)
      for (const { event, payload } of events) {
        const code = event === 'retrying' ? payload.failure.code : payload.code
        seen.add(`${event} ${code ?? ''}`.trim())
        if (event === 'retrying' && !plan.idempotent) {
          expect(['rejected', 'agent_error']).toContain(code)
        }
      }
    }
  })
  // Real time decides the order on a shared store, so a failure there cannot be shrunk.
  const amount = onSharedStore ? { numRuns: 12, endOnFailure: true } : { numRuns: 300 }
  await fc.assert(property, { seed: 20261225, ...amount })

  // The property proves little unless the scenarios reach every way of ending.
  // On a shared store the order also depends on real time, so only what every order reaches is asked for.
  if (onSharedStore)
    return expect([...seen]).toEqual(expect.arrayContaining(['queued', 'cancelled']))
  const codes = ['agent_error', 'interrupted', 'handshake_timeout', 'invalid_execution_flow']
  expect([...seen]).toEqual(
    expect.arrayContaining([
      ...[
        'queued',
        'answered',
        'completed',
        'cancelled',
        'failed timeout',
        'failed invalid_output',
      ],
      ...codes.flatMap((code) => [`failed ${code}`, `retrying ${code}`]),
    ]),
  )
})
