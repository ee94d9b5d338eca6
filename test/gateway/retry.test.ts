import { describe, expect, it } from 'vitest'
import { startGateway, startPair } from '../support/gateway.js'
import { names, textOf } from '../support/journal.js'
import { contractWith, downAgent, echo, rawAgent, type Script } from '../support/raw-agent.js'

const backoff = (max_attempts?: number, base_delay_ms = 1) => ({
  retry_strategy: { type: 'exponential_backoff', max_attempts, base_delay_ms },
})
const retries = (events: any[]) =>
  events.filter(({ event }) => event === 'retrying').map(({ payload }) => payload)
const retry = { max_attempts: 2, base_delay_ms: 1 }
const output = { type: 'object', required: ['ok'] }
const succeed: Script = (attempt) => attempt.begin().complete({ ok: true })
const fail: Script = (attempt) => attempt.begin().fail()

describe.each([false, true])('with idempotent: %s', (idempotent) => {
  const ifSafe = (...agents: string[]) => (idempotent ? agents : [])

  it.each<[string, Script, string[], object?]>([
    ['rejected', (a) => a.reject({ error: 'Busy', retryable: true }), ['worker', 'backup']],
    ['rejected', (a) => a.reject({ error: 'Never' }), ['backup']],
    ['agent_error', (a) => a.begin().fail(backoff(3)), ['worker', 'worker', 'backup']],
    ['agent_error', fail, ['backup']],
    ['interrupted', (a) => a.begin().cut(), ifSafe('worker', 'backup')],
    ['handshake_timeout', () => {}, ifSafe('backup'), { handshake_timeout_ms: 100 }],
    ['invalid_execution_flow', (a) => a.begin().emit('started'), ifSafe('backup')],
    ['invalid_output', (a) => a.begin().complete({}), ifSafe('backup')],
    ['timeout', (a) => a.begin(), [], { timeout_ms: 300 }],
    ['invalid_payload', (a) => a.reject({ code: 'invalid_payload', error: 'No' }), []],
    ['invalid_payload', (a) => a.begin().fail({ code: 'invalid_payload', ...backoff() }), []],
  ])('%s (row %#) leads only where it is safe', async (code, script, next, settings) => {
    const backup = await rawAgent(succeed)
    const { gateway } = await startPair(script, {
      work: { idempotent, output },
      worker: { retry, fallback: ['backup'], ...settings },
      agents: { backup: backup.config },
    })
    const run = await gateway.run()
    expect(retries(run.events)).toMatchObject(
      next.map((agent_id, index) => ({ agent_id, attempt: index + 2, failure: { code } })),
    )
    expect(run.metadata).toMatchObject(next.length ? { served_by: 'backup' } : { code })
    expect(backup.attempts).toHaveLength(next.length ? 1 : 0)
  })

  it('agent_unreachable is tried three times by default, then falls back', async () => {
    const worker = { ...(await downAgent()).config, idempotent, fallback: ['backup'] }
    const gateway = await startGateway({ agents: { worker, backup: (await rawAgent()).config } })
    const run = await gateway.run()
    const steps = retries(run.events)
    expect(steps.map(({ agent_id }) => agent_id)).toEqual(['worker', 'worker', 'backup'])
    expect(steps[0].failure.code).toBe('agent_unreachable')
    expect(steps[0].delay_ms).toSatisfy((ms: number) => ms >= 200 && ms <= 250)
    expect(run.metadata.served_by).toBe('backup')
  })
})

describe('retry', () => {
  it('leaves the reader with "Hello" after "Hel"', async () => {
    const { gateway } = await startPair((attempt) => {
      attempt.begin()
      if (attempt.request.attempt === 1) attempt.emit('delta', { text: 'Hel' }).fail(backoff())
      else attempt.emit('delta', { text: 'Hello' }).complete()
    })
    const { events, metadata } = await gateway.run()
    expect(names(events).join(' ')).toBe('started delta retrying started delta completed')
    expect(textOf(events)).toBe('Hello')
    expect(events.at(-1).attempt).toBe(2)
    expect(metadata).not.toHaveProperty('served_by')
  })

  it('doubles its wait, with up to 25% jitter', async () => {
    const { gateway, agent } = await startPair((attempt) => attempt.begin().fail(backoff(4, 40)))
    const run = await gateway.run()
    expect(agent.attempts.map(({ request }) => request.attempt)).toEqual([1, 2, 3, 4])
    retries(run.events).forEach(({ delay_ms }, n) => {
      expect(delay_ms / (40 * 2 ** n)).toSatisfy((ratio: number) => ratio >= 1 && ratio <= 1.25)
      const waited = agent.attempts[n + 1].receivedAt - agent.attempts[n].receivedAt
      expect(waited).toBeGreaterThan(delay_ms - 5)
    })
    expect(run.metadata).toMatchObject({ code: 'agent_error', retryable: true })
  })

  it.each([
    [undefined, 3],
    [1, 1],
    [50, 10],
  ])('max_attempts %s makes %i attempts', async (max, made) => {
    const { gateway, agent } = await startPair((attempt) => attempt.begin().fail(backoff(max)))
    await gateway.run()
    expect(agent.attempts).toHaveLength(made)
  })

  it("takes idempotent from the agent's setting", async () => {
    const { gateway, agent } = await startPair((attempt) => attempt.begin().cut(), {
      worker: { idempotent: true, retry },
    })
    expect((await gateway.run()).code).toBe('interrupted')
    expect(agent.attempts).toHaveLength(2)
  })
})

describe('fallback', () => {
  async function withBackups(first: Script, second: Script, idempotent = true) {
    const [a, b] = [await rawAgent(first), await rawAgent(second)]
    const { gateway } = await startPair(fail, {
      work: { idempotent, output },
      worker: { fallback: ['a', 'b'] },
      agents: { a: a.config, b: b.config },
    })
    return { run: await gateway.run(), gateway }
  }

  it('gives each one attempt, in order, and ends with the last failure', async () => {
    const { run } = await withBackups(
      (attempt) => attempt.begin().fail(backoff()),
      (attempt) => attempt.begin().fail({ code: 'last', ...backoff() }),
    )
    expect(retries(run.events).map(({ agent_id }) => agent_id)).toEqual(['a', 'b'])
    expect(run.code).toBe('last')
  })

  it("holds a backup's output to the first agent's contract", async () => {
    const { run } = await withBackups(echo, succeed)
    expect(retries(run.events)[1].failure.code).toBe('invalid_output')
    expect(run).toMatchObject({ data: { ok: true }, metadata: { served_by: 'b' } })
  })

  it('stops after a backup that may have done unsafe work, as start-up warned', async () => {
    const { run, gateway } = await withBackups((attempt) => attempt.begin().cut(), succeed, false)
    expect(run.code).toBe('interrupted')
    expect(JSON.stringify(gateway.logs)).toMatch(/idempotent/)
  })

  it.each<[string, Script]>([
    ['a retry_strategy', (a) => a.begin().fail(backoff(3, 25_000))],
    ['Retry-After', ({ response }) => response.writeHead(503, { 'retry-after': '25' }).end()],
  ])('takes the place of a retry that %s puts past the deadline', async (_, script) => {
    const backup = await rawAgent(succeed)
    const { gateway, agent } = await startPair(script, {
      worker: { idempotent: true, fallback: ['backup'] },
      agents: { backup: backup.config },
    })
    const run = await gateway.run({ meta: { timeout_ms: 20_000 } })
    expect(retries(run.events)).toMatchObject([{ agent_id: 'backup', delay_ms: 0 }])
    expect(run).toMatchObject({ data: { ok: true }, metadata: { served_by: 'backup' } })
    expect(agent.attempts).toHaveLength(1)
  })

  it('never follows a cancel', async () => {
    const backup = await rawAgent(echo, contractWith({ idempotent: true }))
    const { gateway, agent } = await startPair((attempt) => attempt.begin(), {
      worker: { idempotent: true, fallback: ['backup'] },
      agents: { backup: backup.config },
    })
    const id = await gateway.start()
    await agent.attempt()
    await gateway.cancel(id)
    expect(retries(await gateway.journal(id))).toEqual([])
    expect(backup.attempts).toEqual([])
  })
})
