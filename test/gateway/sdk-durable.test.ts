/** Steps and sleeps of the TypeScript SDK, behind a real gateway. */
import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect, it, vi } from 'vitest'
import { z } from 'zod'
import { AgentError } from '../../src/agent/index.js'
import { PaperclipError } from '../../src/protocol/index.js'
import { refusal } from '../../src/protocol/failures.js'
import { names, textOf } from '../support/journal.js'
import { latch } from '../support/latch.js'
import { DAY_MS, nap, RETRY, sdkPair } from './sdk-durable-setup.js'

describe('a replay', () => {
  it('skips finished steps, gets the same copies and keys, and sends no text again', async () => {
    const passes: unknown[] = []
    const source = { total: 40, gone: undefined }
    const load = vi.fn(({ key }) => ({ ...source, key }))
    const { gateway } = await sdkPair(async (_input, run) => {
      run.delta('one ')
      run.delta(`attempt ${run.attempt} `)
      const order = await run.step('load', load)
      passes.push([structuredClone(order), await run.step('nothing', () => run.delta('two '))])
      order.total++
      run.delta('one ')
      await nap(run)
      run.delta('one ')
      return order.total
    })
    const { data, events } = await gateway.run()
    expect(data).toBe(41)
    expect(load).toHaveBeenCalledOnce()
    const key = expect.stringMatching(/^[\da-f]{8}-[\da-f]{4}-8[\da-f]{3}-[89ab][\da-f-]{16}$/)
    expect(passes).toStrictEqual([[{ total: 40, key }, undefined], passes[0]])
    expect(textOf(events)).toBe('one attempt 1 two one one ')
    expect(names(events)).not.toContain('retrying')
    expect(events.find(({ payload }) => payload.text === 'two ').step).toBe('nothing')
  })

  it('throws a stored failure in the same form as the first pass', async () => {
    const thrown = [
      new AgentError('No stock.', { code: 'no_stock', details: [{ path: '/a', message: 'b' }] }),
      refusal('forbidden', 'Not yours.'),
      Object.assign(new RangeError('Too far.'), { code: 'E_FAR', secret: 1 }),
      'just text',
    ]
    const passes: any[][] = []
    const { gateway } = await sdkPair(async (_input, run) => {
      const fail = (error, n) => run.step(`s${n}`, () => Promise.reject(error)).catch((e) => e)
      passes.push(await Promise.all(thrown.map(fail)))
      await nap(run)
    })
    await gateway.run()
    const forms = passes.map((errors) => errors.map((e) => [e.constructor, e.message, { ...e }]))
    expect(forms).toEqual([forms[1], forms[0]])
    expect(forms[1]).toEqual([
      [AgentError, 'No stock.', { ...(thrown[0] as object) }],
      [PaperclipError, 'Not yours.', { ...(thrown[1] as object) }],
      [Error, 'Too far.', { name: 'RangeError', code: 'E_FAR' }],
      [Error, 'just text', { name: 'Error' }],
    ])
  })

  it('gives a race the winner that it had', async () => {
    const winners: string[] = []
    const { gateway } = await sdkPair(async (_input, run) => {
      const slowly = async () => await Promise.resolve(await run.step('fast', () => 'fast'))
      const both = [run.step('slow', () => delay(30, 'slow')), slowly()]
      winners.push(await Promise.race(both))
      await Promise.all(both)
      await nap(run)
    })
    await gateway.run()
    expect(winners).toEqual(['fast', 'fast'])
  })

  it('after a retry runs only the step whose failure ended the attempt', async () => {
    const keys: string[] = []
    const caught = vi.fn(() => Promise.reject(new Error('Expected.')))
    const { gateway } = await sdkPair(async (_input, run) => {
      await run.step('caught', caught).catch(() => run.delta('caught '))
      await run
        .step('flaky', ({ key }) => {
          run.delta(`try ${keys.push(key)}`)
          if (keys.length < 3) throw new Error('Down.')
        })
        .catch((cause) => {
          throw new AgentError('Try later.', { retry_strategy: RETRY, cause })
        })
    })
    const { events, status } = await gateway.run()
    expect([status, textOf(events)]).toEqual([200, 'caught try 3'])
    expect(keys).toEqual([keys[0], keys[0], keys[0]])
    expect(caught).toHaveBeenCalledOnce()
  })
})

describe('where other engines fall short', () => {
  it('a run has thousands of steps, and a history larger than a message', async () => {
    let bodies = 0
    const max_message_bytes = 20_000
    const { gateway } = await sdkPair(
      async (_input, run) => {
        let total = 0
        for (let round = 0; round < 30; round++) {
          const one = (_, n) => run.step(`${round}/${n}`, () => (bodies++, 'x'.repeat(100)))
          total += (await Promise.all(Array.from({ length: 50 }, one))).join('').length
        }
        for (let n = 0; n < 3_000; n++) run.delta('.')
        await nap(run)
        return [total, run.attempt]
      },
      { options: { max_message_bytes }, paperclip: { max_message_bytes } },
    )
    const { data, events } = await gateway.run()
    expect([data, bodies, textOf(events).length]).toEqual([[150_000, 2], 1_500, 3_000])
  })

  it('parallel steps stream, and a deploy between them repeats no word', async () => {
    const [begun, release] = [latch(), latch()]
    const ran: string[] = []
    const { gateway, deploy } = await sdkPair(async (_input, run) => {
      const say = (word: string, first?: () => unknown) =>
        run.step(word, async () => {
          await first?.()
          ran.push(word)
          run.delta(`${word} `)
        })
      const left = say('a').then(() => (run.delta('between '), begun.open()))
      const right = say('b', () => release.opened).then(() => say('c'))
      await Promise.all([left, right])
    })
    const id = await gateway.start()
    await begun.opened
    const deployed = deploy()
    release.open()
    await deployed
    const events = await gateway.journal(id)
    expect([textOf(events), ran]).toEqual(['a between b c ', ['a', 'b', 'c']])
    expect(names(events).filter((name) => /started|retrying/.test(name))).toEqual([
      'started',
      'started',
    ])
  })

  it('a deploy adds, drops and moves steps of a run in flight', async () => {
    const version = (label: string, order: string[]) => async (_input, run) => {
      const results: string[] = []
      for (const name of order) results.push(await run.step(name, () => `${name} by ${label}`))
      await run.ask('Go on?', z.boolean())
      return results
    }
    const { gateway, deploy, asked } = await sdkPair(version('old', ['a', 'b', 'c']))
    const id = await gateway.start()
    const { question_id } = await asked(id, 'Go on?')
    await deploy(version('new', ['c', 'added', 'a']))
    await gateway.answer(id, true, question_id)
    const { payload } = (await gateway.journal(id)).at(-1)
    expect(payload.data).toEqual(['c by old', 'added by new', 'a by old'])
  })

  it('no catch, finally or signal sees parking', async () => {
    const seen = vi.fn()
    const { gateway } = await sdkPair(async (_input, run) => {
      run.signal.addEventListener('abort', seen)
      await run.sleep('long', 3 * DAY_MS).then(seen, seen)
    })
    const id = await gateway.start()
    await gateway.reaches(id, { status: 'queued', wake_at: expect.any(String) })
    const { wake_at } = await gateway.snapshot(id)
    expect(Math.round((Date.parse(wake_at) - Date.now()) / DAY_MS)).toBe(3)
    await gateway.cancel(id)
    await gateway.journal(id)
    expect(seen).not.toHaveBeenCalled()
  })
})

describe('bad input', () => {
  const nested = (depth: number) => JSON.parse('['.repeat(depth) + ']'.repeat(depth))
  it.each<[string, (run) => unknown, RegExp]>([
    ['a Date', (run) => run.step('x', () => ({ at: [new Date()] })), /"x".*result\/at\/0.*toISO/],
    ['a BigInt', (run) => run.step('x', () => 1n), /"x".*BigInt.*send a string/],
    ['deep nesting', (run) => run.step('x', () => nested(125)), /"x".*flatten/],
    ['a large result', (run) => run.step('x', () => 'x'.repeat(11e6)), /"x".*a reference/],
    ['a name used twice', (run) => run.sleep('first', 1), /"first" is used twice. Give/],
    ['a long name', (run) => run.step('n'.repeat(257), () => 1), /256.*"nnn.*Shorten/],
    ['no body', (run) => run.step('x', Promise.resolve()), /"x" has no body/],
    ['a step in a step', (run) => run.step('x', () => run.step('y', () => 1)), /"y".*"x".*move/],
    ['a question in a step', (run) => run.step('x', () => run.ask('?')), /run.ask.*"x".*move/],
    ['a call in a step', (run) => run.step('x', () => run.call('a', 'b')), /a\/b.*"x".*move/],
    ['a long sleep', (run) => run.sleep('x', 367 * DAY_MS), /"x".*a year. Split/],
    ['an invalid Date', (run) => run.sleep('x', new Date('never')), /"x".*milliseconds or a Date/],
  ])(
    '%s fails with the name and the next step, and leaves the rest for a rerun',
    async (...row) => {
      const [, mistake, message] = row
      const first = vi.fn(({ key }) => key)
      let fixed = false
      const { gateway } = await sdkPair(async (_input, run) => {
        const key = await run.step('first', first)
        if (!fixed) await mistake(run)
        return key
      })
      const { id, metadata } = await gateway.run()
      expect(metadata.error).toMatch(message)
      fixed = true
      const { data } = await gateway.run({ meta: { rerun_of: id } })
      expect(first.mock.results).toEqual([{ type: 'return', value: data }])
    },
  )

  it('the deepest result that is allowed comes back in a replay', async () => {
    const { gateway } = await sdkPair(async (_input, run) => {
      const result = await run.step('deep', () => nested(124))
      await nap(run)
      return [run.attempt, JSON.stringify(result).length]
    })
    expect((await gateway.run()).data).toEqual([2, 248])
  })

  it.each(['step', 'sleep'])('%s in a plain action names durable', async (method) => {
    const { gateway } = await sdkPair((_input, run) => run[method]('x', 1), { durable: false })
    expect((await gateway.run()).metadata.error).toMatch(/"x".*Add durable: true to "work"/)
  })
})

describe('closing', () => {
  it('with no grace interrupts a running step, which then fails if it may run only once', async () => {
    const signals: AbortSignal[] = []
    const hang = ({ signal }) => new Promise(() => signals.push(signal))
    const { gateway, deploy } = await sdkPair(async (_input, run) => {
      const once = run.step('once', hang, { once: true }).catch((error) => error.code)
      const again = run.step('again', (step) => (run.attempt === 1 ? hang(step) : 'done'))
      return Promise.all([once, again])
    })
    const id = await gateway.start()
    await expect.poll(() => signals.length).toBe(2)
    await deploy(undefined, 0)
    const events = await gateway.journal(id)
    expect(events.at(-1).payload.data).toEqual(['step_interrupted', 'done'])
    expect(names(events)).toContain('retrying')
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true])
  })

  it('takes back a step that may run only once and has not begun', async () => {
    const deployed = latch<Promise<void>>()
    const { gateway, deploy } = await sdkPair((_input, run) => {
      const result = run.step('once', () => run.attempt, { once: true })
      if (run.attempt === 1) deployed.open(deploy(undefined, 0))
      return result
    })
    const { data, events } = await gateway.run()
    await deployed.opened
    expect(data).toBeGreaterThan(1)
    expect(names(events)).not.toContain('retrying')
  })
})
