import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, it } from 'vitest'
import { skippableClock } from '../support/clock.js'
import { startPair } from '../support/gateway.js'
import { names, textOf } from '../support/journal.js'
import type { Attempt, Script } from '../support/raw-agent.js'

const work = {
  events: { page: { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] } },
}
const withRawNumber = (attempt: Attempt, json: string) =>
  attempt.line(JSON.stringify(attempt.event('page', { n: 1, x: '?' })).replace('"?"', json))

describe('the handshake contract', () => {
  it.each<[string, Script, object]>([
    ['silence', () => {}, { paperclip: { handshake_timeout_ms: undefined } }],
    ['blank lines', (a) => a.line('').line(''), { worker: { handshake_timeout_ms: 200 } }],
  ])('ends %s as handshake_timeout, cancels, and never retries', async (_, script, setup) => {
    const { gateway, agent } = await startPair(script, { work: { idempotent: true }, ...setup })
    const run = await gateway.run()
    expect(run).toMatchObject({ status: 504, code: 'handshake_timeout' })
    expect(names(run.events)).toEqual(['failed'])
    await expect.poll(() => agent.cancels[0]).toMatchObject({ paperclip_id: run.id, attempt: 1 })
  })

  it('gives an agent time to read a 40 MB input, and no such time for a small one', async () => {
    const clock = skippableClock()
    const { gateway, agent } = await startPair(() => {}, {
      paperclip: { max_message_bytes: 50e6, handshake_timeout_ms: 20_000, timeout_ms: 600_000 },
    })
    const large = await gateway.start({ input: { text: 'x'.repeat(40e6) } })
    const reading = await agent.attempt()
    await clock.skip(30_000)
    reading.begin().complete()
    await gateway.reaches(large, { status: 'completed' })

    const small = await gateway.start()
    await agent.attempt(1)
    await clock.skip(30_000)
    expect((await gateway.journal(small)).at(-1).payload.code).toBe('handshake_timeout')
  })

  it("does not blame the agent for the gateway's own stall", async () => {
    const { gateway } = await startPair(
      (attempt) => {
        attempt.begin().complete()
        // The gateway shares this thread, so it cannot read the handshake until its deadline is past.
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500)
      },
      { worker: { handshake_timeout_ms: 1000 } },
    )
    expect((await gateway.call()).status).toBe(200)
  })
})

describe('the execution contract', () => {
  it.each<[string, Script]>([
    ['an event before the handshake', (a) => a.emit('started')],
    ['a second handshake', (a) => a.begin().handshake()],
    ['progress before started', (a) => a.handshake().emit('progress', {})],
    ['completed before started', (a) => a.handshake().emit('completed', { data: {} })],
    ['a second started', (a) => a.begin().emit('started')],
    ['an undeclared event', (a) => a.begin().emit('surprise', {})],
    ['an event named like a member of Object', (a) => a.begin().emit('constructor', {})],
    ['an event that breaks its schema', (a) => a.begin().emit('page', { n: '1' })],
    ['101 percent', (a) => a.begin().emit('progress', { percent: 101 })],
    ['a delta without text', (a) => a.begin().emit('delta', {})],
    ['an unknown channel', (a) => a.begin().emit('delta', { text: 'a', channel: 'b' })],
    ["the gateway's queued", (a) => a.begin().emit('queued', {})],
    ["the gateway's retrying", (a) => a.begin().emit('retrying', {})],
    ["the gateway's cancelled", (a) => a.begin().emit('cancelled', {})],
    ['an unknown field', (a) => a.begin().emit('progress', {}, { extra: 1 })],
    ['a line that is not JSON', (a) => a.begin().line('<html>')],
    ['a big integer', (a) => withRawNumber(a.begin(), '9007199254740993')],
    ['deep nesting', (a) => withRawNumber(a.begin(), '['.repeat(200) + ']'.repeat(200))],
    ['an oversize message', (a) => a.begin().emit('delta', { text: 'x'.repeat(20_000) })],
    ['an endless line', (a) => a.begin().response.write('x'.repeat(20_000))],
  ])('%s is invalid_execution_flow, and is cancelled', async (_, script) => {
    const paperclip = { max_message_bytes: 10_000, timeout_ms: 15_000 }
    const { gateway, agent } = await startPair(script, { work, paperclip })
    const run = await gateway.run()
    expect(run).toMatchObject({ status: 502, code: 'invalid_execution_flow' })
    expect(names(run.events).filter((name) => name !== 'started')).toEqual(['failed'])
    await expect.poll(() => agent.cancels[0]?.paperclip_id).toBe(run.id)
    await expect.poll(() => agent.attempts[0].closed).toBe(true)
  })

  it.each<[string, Script, string]>([
    ['failed before started', (a) => a.handshake().fail(), 'failed'],
    [
      'declared and built-in events',
      (a) => a.begin().emit('page', { n: 1 }).emit('progress').complete(),
      'started page progress completed',
    ],
    ['blank lines', (a) => a.line('').begin().line('').line('\r').complete(), 'started completed'],
    [
      'a batch',
      (a) => a.handshake().line([a.event('started'), a.event('completed', { data: {} })]),
      'started completed',
    ],
    [
      'a last line without its newline',
      (a) => a.begin().response.end(JSON.stringify(a.event('completed', { data: {} }))),
      'started completed',
    ],
    [
      'events after the end, by dropping them',
      (a) => a.begin().emit('completed', { data: {} }).emit('progress', {}).fail(),
      'started completed',
    ],
    [
      'a repeated seq, by dropping it',
      (a) =>
        a
          .handshake()
          .emit('started', {}, { seq: 1 })
          .emit('progress', {}, { seq: 2 })
          .emit('started', {}, { seq: 1 })
          .emit('progress', {}, { seq: 2 })
          .emit('completed', { data: {} }, { seq: 3 }),
      'started progress completed',
    ],
  ])('allows %s', async (_, script, journal) => {
    const { gateway } = await startPair(script, { work })
    const run = await gateway.run()
    expect(names(run.events).join(' ')).toBe(journal)
    expect(run.code).not.toBe('invalid_execution_flow')
  })

  it('takes a skipped seq for a broken connection', async () => {
    const { gateway } = await startPair((attempt) =>
      attempt.handshake().emit('started', {}, { seq: 1 }).emit('progress', {}, { seq: 3 }),
    )
    const run = await gateway.run()
    expect(run.code).toBe('interrupted')
    expect(names(run.events)).toEqual(['started', 'failed'])
  })

  it('reads a character that is split between packets', async () => {
    const { gateway } = await startPair(async (attempt) => {
      const line = Buffer.from(`${JSON.stringify(attempt.event('delta', { text: '汉' }))}\r\n`)
      const middle = line.indexOf('汉') + 1
      attempt.begin().response.write(line.subarray(0, middle))
      await sleep(30)
      attempt.response.write(line.subarray(middle))
      attempt.complete()
    })
    expect(textOf((await gateway.run()).events)).toBe('汉')
  })
})
