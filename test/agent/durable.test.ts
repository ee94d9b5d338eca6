/** Durable actions under `runAction`, and on the wire with no gateway. */
import { setImmediate } from 'node:timers/promises'
import { describe, expect, it, vi } from 'vitest'
import { z } from 'zod'
import { createAgent } from '../../src/agent/index.js'
import { answerFrom, noAnswer, runAction } from '../../src/testing/index.js'
import { envelope, newId } from '../support/caller.js'
import { open, post, run as runOver, standalone } from './http.js'

const DAY_MS = 24 * 60 * 60 * 1000
const actions = { work: { durable: true }, plain: {} }
const agentOf = (work, options?) =>
  createAgent({ agent_id: 'a', version: '1', actions }, { work, plain: work }, options)
const test = (work, options?, action = 'work') => runAction(agentOf(work), action, {}, options)

describe('runAction', () => {
  it.each([
    [false, 1],
    [true, 6],
  ])('with replay: %s shows an effect outside a step %i times', async (replay, times) => {
    const [outside, inside] = [vi.fn(), vi.fn(() => 40)]
    const [onAsk, onCall] = [vi.fn(() => answerFrom('ann', true)), vi.fn(() => 'sent')]
    const { response, text, steps } = await test(
      async (_input, run) => {
        outside()
        run.delta('one ')
        const total = await run.step('load', inside)
        const answer = await run.ask('Refund?', z.boolean(), { scope: 'refunds', with_user: true })
        await run.sleep('cooling-off', 3 * DAY_MS)
        await run.step('pay', () => run.delta('two '), { once: true })
        const { data } = await run.call('mailer', 'send', {}, { id: 'mail' })
        run.delta('three')
        return [total, answer, data]
      },
      { replay, onAsk, onCall },
    )
    expect(response.data).toEqual([40, { value: true, user_id: 'ann' }, 'sent'])
    expect(text).toBe('one two three')
    const counts = [outside, inside, onAsk, onCall].map(({ mock }) => mock.calls.length)
    expect(counts).toEqual([times, 1, 1, 1])
    expect(steps).toMatchObject([
      { kind: 'step', name: 'load', status: 'completed', result: 40 },
      { kind: 'ask' },
      { kind: 'sleep', name: 'cooling-off' },
      { kind: 'step', name: 'pay' },
      { kind: 'call', name: 'mail' },
    ])
  })

  describe.each([false, true])('with replay: %s', (replay) => {
    it.each([
      ['an answer', () => setImmediate().then(() => 'answer'), 1, 'answer'],
      ['a shorter sleep', () => noAnswer, 1, 'sleep'],
      ['a shorter timeout', () => noAnswer, 3, 'timeout'],
    ])('%s wins a race', async (_name, onAsk, days, winner) => {
      const { response } = await test(
        (_input, run) =>
          Promise.race([
            run.sleep('limit', days * DAY_MS).then(() => 'sleep'),
            run.ask('Sure?', undefined, { timeout_ms: 2 * DAY_MS }).catch((error) => error.code),
          ]),
        { onAsk, replay },
      )
      expect(response.data).toBe(winner)
    })
  })

  it('times out an unanswered question of a plain action', async () => {
    const ask = (_input, run) => run.ask('Sure?', undefined, { timeout_ms: DAY_MS })
    const { response } = await test(ask, { onAsk: () => noAnswer }, 'plain')
    expect(response.metadata.code).toBe('timeout')
  })

  it('ends a replay whose steps have new names in each pass', async () => {
    const work = (_input, run) => run.step(`pay ${run.attempt}`, () => {})
    const { steps } = await test(work, { replay: true })
    expect(steps.map(({ name }) => name)).toEqual(['pay 1', 'pay 2', 'pay 3'])
  })

  it('counts what an ended step sends as sent outside it', async () => {
    const { events } = await test(async (_input, run) => {
      let late
      await run.step('start', () => void (late = setImmediate().then(() => run.delta('late'))))
      await late
    })
    expect(events.find(({ event }) => event === 'delta')).not.toHaveProperty('step')
  })

  it('gives a child the input as it was at the call', async () => {
    const { response } = await test(
      async (_input, run) => {
        const input = { n: 1 }
        const child = run.start('other', 'work', input)
        input.n = 2
        return (await child.result).data
      },
      { onCall: ({ input }) => input },
    )
    expect(response.data).toEqual({ n: 1 })
  })

  it('refuses a script that no gateway would follow', async () => {
    await expect(test(() => 1, { replay: true }, 'plain')).rejects.toThrow('durable: true')
    const ask = (_input, run) => run.ask('Sure?', undefined, { scope: 'refunds' })
    const options = { context: { user_id: 'bob' }, onAsk: () => answerFrom('bob', true) }
    await expect(test(ask, options)).rejects.toThrow('for a supervisor')
  })
})

describe('on the wire', () => {
  const durable = (records = 0) => ({ connection_id: 'c', records, key_seed: 's', now: Date.now() })
  const request = (fields: object) =>
    envelope('request', { paperclip_id: newId(), action: 'work', ...fields })
  const payloads = (lines) => lines.flat().map(({ payload }) => payload)

  it('a durable action never runs without its steps, and the attempt may come again', async () => {
    const work = vi.fn()
    const url = await standalone(agentOf(work))
    const paperclip_id = newId()
    for (const fields of [{}, { action: 'plain', durable: durable() }]) {
      const [{ failure }] = payloads(await runOver(url, request({ paperclip_id, ...fields })))
      expect(failure).toMatchObject({ code: 'durable_mismatch', retryable: true })
    }
    expect(work).not.toHaveBeenCalled()
    await runOver(url, request({ paperclip_id, durable: durable() }))
    expect(work).toHaveBeenCalledOnce()
  })

  it('pages may repeat, a record waits for no batch, and a result waits for its ack', async () => {
    const got: unknown[] = []
    const work = async (_input, run) => {
      for (const name of ['a', 'b', 'c']) got.push(await run.step(name, () => 'new'))
    }
    const url = await standalone(agentOf(work, { max_buffer_ms: DAY_MS }))
    const stream = await open(url, request({ durable: durable(2) }))
    const send = async (type, payload) => (await post(url, envelope(type, payload))).status
    const page = (after, name, connection_id = 'c') => {
      const records = [{ kind: 'step', name, status: 'completed', result: name }]
      return send('steps', { connection_id, after, records })
    }
    const replies = [await page(0, 'a', 'other'), await page(1, 'b'), await page(0, 'a')]
    expect([...replies, await page(0, 'a'), await page(1, 'b')]).toEqual([404, 400, 204, 204, 204])

    await expect.poll(() => payloads(stream.lines).at(-1).payload?.name).toBe('c')
    const { process_id } = stream.lines[0].payload
    const acks = [{ connection_id: 'c', seq: 2 }]
    expect(await send('stored', { process_id: 'another', acks })).toBe(404)
    expect(got).toEqual(['a', 'b'])
    expect(await send('stored', { process_id, acks })).toBe(204)
    await stream.done
    expect(got).toEqual(['a', 'b', 'new'])
  })

  it('a record has at most 10,000 marks', async () => {
    const work = async (_input, run) => {
      for (let n = 0; n < 10_001; n++) run.delta('.')
      await run.sleep('long', DAY_MS)
    }
    const url = await standalone(agentOf(work, { park_after_ms: 0 }))
    const records = payloads(await runOver(url, request({ durable: durable() })))
      .filter(({ event }) => event === 'paperclip_step')
      .map(({ payload }) => [payload.kind, payload.marks?.length])
    expect(records.join(' ')).toBe('checkpoint,10000 checkpoint,1 sleep,')
  })

  it("a supervisor's question takes no answer that names no user", async () => {
    const ask = (_input, run) => run.ask('Sure?', undefined, { scope: 'refunds' })
    const url = await standalone(agentOf(ask))
    const stream = await open(url, request({ action: 'plain' }))
    await expect.poll(() => stream.lines.length).toBe(3)
    const { paperclip_id, payload } = stream.lines[2].payload
    await post(url, envelope('answer', { paperclip_id, ...payload, value: true }))
    const last = payloads(await stream.done).at(-1)
    expect(last).toMatchObject({ event: 'failed', payload: { code: 'forbidden' } })
  })
})
