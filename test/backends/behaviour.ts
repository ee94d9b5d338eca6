import { describe, expect, it } from 'vitest'
import { startGateway } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { SECRET, type Behaviour, type Running, type Subject } from './subject.js'

const retry = { max_attempts: 2, base_delay_ms: 0 }
/** Long enough for a slow agent to start on a busy machine. */
const patiently = { timeout: 30_000 }

/** Nothing that a caller sees holds a secret, an address or a stack. */
function expectNoLeak(seen: unknown) {
  const text = JSON.stringify(seen)
  expect(text).not.toContain(SECRET)
  expect(text).not.toMatch(/127\.0\.0\.1|ECONN|ENOENT|Traceback \(|\.(js|ts|py)\b|scope_token/)
}

/** What every kind of agent gives its callers, whatever it speaks. */
export function behavesLikeAnAgent(subject: Subject) {
  async function start(settings: object = {}) {
    const agent = await subject.start()
    const gateway = await startGateway({
      agents: { worker: { ...agent.config, retry, ...settings } },
    })
    return { agent, gateway }
  }

  const reaches = (agent: Running, counts: object) =>
    expect.poll(() => agent.counts(), patiently).toMatchObject(counts)

  function test(name: string, needs: Behaviour | 'refuse input', body: () => Promise<void>) {
    const reason = subject.missing ?? subject.cannot?.[needs]
    if (reason) it.skip(`${name} (skipped: ${reason})`, body)
    else it(name, body)
  }

  describe(subject.name, () => {
    test('completes, and keeps the journal', 'succeed', async () => {
      const { agent, gateway } = await start()
      const { status, body, data, id, events, text } = await gateway.run(agent.request('succeed'))
      expect(status, text).toBe(200)
      expect(body.payload).toMatchObject({ status: 'success', metadata: { paperclip_id: id } })
      expect(data).not.toBeNull()
      expect(names(events).filter((name) => name !== 'queued')[0]).toBe('started')
      expect(events.at(-1)).toMatchObject({ event: 'completed', attempt: 1, payload: body.payload })
      expect(await gateway.snapshot(id)).toMatchObject({ status: 'completed', response: { data } })

      const again = await gateway.call({ ...agent.request('succeed'), paperclip_id: id })
      expect(again.data).toEqual(data)
      expect(agent.counts().begun).toBe(1)
    })

    test('streams the events that its journal holds', 'stream', async () => {
      const { agent, gateway } = await start()
      const stream = await gateway.stream(agent.request('stream'))
      const events = await stream.all()
      expect(stream.messages[0].envelope.type).toBe('handshake')
      const pieces = names(events).filter((name) => name === 'delta' || name === 'progress')
      expect(pieces.length).toBeGreaterThan(1)
      expect(names(events).at(-1)).toBe('completed')
      expect(await gateway.journal(events[0].paperclip_id)).toEqual(events)
    })

    test('fails in the common shape, and leaks nothing', 'fail', async () => {
      const { agent, gateway } = await start()
      const { status, body, metadata, events } = await gateway.run(agent.request('fail'))
      expect(status).toBe(502)
      expect(body.payload).toMatchObject({ status: 'error', data: null })
      expect(metadata).toMatchObject({
        code: expect.stringMatching(/^\w+$/),
        error: expect.stringMatching(/\w/),
        retryable: expect.any(Boolean),
        retry_strategy: { type: 'none' },
        traceback_id: expect.stringMatching(/^tb-/),
      })
      expect(events.at(-1)).toMatchObject({ event: 'failed', payload: { code: metadata.code } })
      expect(JSON.stringify(gateway.logs)).toContain(metadata.traceback_id)
      expect(agent.counts().begun).toBe(1)
      expectNoLeak([body, events])
    })

    test('refuses invalid input before the agent sees it', 'refuse input', async () => {
      const { agent, gateway } = await start()
      expect(agent.invalid, 'a subject gives `invalid`, or says why it cannot').toBeDefined()
      const { status, code, metadata } = await gateway.call(agent.invalid)
      expect([status, code]).toEqual([400, 'invalid_payload'])
      expect(metadata.details).not.toHaveLength(0)
      expect(agent.counts().begun).toBe(0)
    })

    test('stops the agent on a cancel, and goes on serving', 'hang', async () => {
      const { agent, gateway } = await start()
      const id = await gateway.start(agent.request('hang'))
      await reaches(agent, { begun: 1, stopped: 0 })
      await gateway.cancel(id)
      expect(names(await gateway.journal(id)).at(-1)).toBe('cancelled')
      await reaches(agent, { begun: 1, stopped: 1 })
      expect((await gateway.call(agent.request('succeed'))).status).toBe(200)
    })

    test('stops the agent on a timeout, and does not retry', 'hang', async () => {
      const { agent, gateway } = await start({ idempotent: true })
      // Once it has answered, its start-up cannot use up the time.
      await gateway.call(agent.request('succeed'))
      for (let timeout_ms = 250; agent.counts().begun < 2; timeout_ms *= 2) {
        const run = await gateway.run({ ...agent.request('hang'), meta: { timeout_ms } })
        expect([run.status, run.code]).toEqual([504, 'timeout'])
        expect(names(run.events)).not.toContain('retrying')
      }
      await expect.poll(() => agent.counts().stopped, patiently).toBeGreaterThan(0)
    })

    test('is interrupted by a break, and does not run twice', 'break', async () => {
      const { agent, gateway } = await start({ idempotent: false })
      const { status, code, body, events } = await gateway.run(agent.request('break'))
      expect([status, code]).toEqual([502, 'interrupted'])
      expect(names(events)).not.toContain('retrying')
      expect(agent.counts().begun).toBe(1)
      expectNoLeak([body, events])
    })

    test('is retried after a break if it is idempotent', 'break', async () => {
      const { agent, gateway } = await start({ idempotent: true })
      const { code, events } = await gateway.run(agent.request('break'))
      expect(events.filter(({ event }) => event === 'retrying')).toMatchObject([
        { payload: { attempt: 2, agent_id: 'worker', failure: { code: 'interrupted' } } },
      ])
      expect(code).toBe('interrupted')
      expect(agent.counts().begun).toBe(2)
    })

    test('is retried while unreachable, and then falls back', 'succeed', async () => {
      const agent = await subject.start()
      const worker = { ...agent.absent, retry, fallback: ['backup'] }
      const gateway = await startGateway({ agents: { worker, backup: agent.config } })
      const { status, text, metadata, events } = await gateway.run(agent.request('succeed'))
      expect([status, metadata.served_by], text).toEqual([200, 'backup'])
      const failure = { code: 'agent_unreachable' }
      expect(events.filter(({ event }) => event === 'retrying')).toMatchObject([
        { payload: { agent_id: 'worker', failure } },
        { payload: { agent_id: 'backup', failure } },
      ])
      expect(agent.counts().begun).toBe(1)
      expectNoLeak(events.filter(({ event }) => event === 'retrying'))
    })
  })
}
