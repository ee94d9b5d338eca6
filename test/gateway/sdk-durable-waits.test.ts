/** Questions and child runs of the TypeScript SDK, behind a real gateway. */
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { describe, expect, it, vi } from 'vitest'
import { z } from 'zod'
import { AgentError } from '../../src/agent/index.js'
import { names, textOf } from '../support/journal.js'
import { latch } from '../support/latch.js'
import { DAY_MS, nap, sdkPair } from './sdk-durable-setup.js'

const codeOf = (error) => error.code

describe.each([true, false])('with durable: %s', (durable) => {
  it('a question times out or is withdrawn, and the run goes on to the next', async () => {
    const { gateway, asked } = await sdkPair(
      async (_input, run) => {
        const late = await run.ask('Quick?', z.boolean(), { timeout_ms: 150 }).catch(codeOf)
        const stop = new AbortController()
        const asking = ['Open?', 'Queued?'].map((text) => run.ask(text, undefined, stop))
        stop.abort()
        const withdrawn = await Promise.all(asking.map((one) => one.catch(codeOf)))
        const options = { with_user: true, scope: 'refunds' }
        return [late, withdrawn, await run.ask('Sure?', z.boolean(), options)]
      },
      { durable },
    )
    const id = await gateway.start()
    const { question_id, scope } = await asked(id, 'Sure?')
    expect(scope).toBe('refunds')
    await gateway.answer(id, true, question_id)
    const events = await gateway.journal(id)
    const answer = { value: true, user_id: 'local' }
    expect(events.at(-1).payload.data).toEqual(['timeout', ['cancelled', 'cancelled'], answer])
    const closed = events.filter(({ event }) => event === 'paperclip_question_closed')
    expect(closed.map(({ payload }) => payload.reason)).toEqual(['timeout', 'withdrawn'])
  })

  it('a handler passes on the text of a child that asks, once', async () => {
    const { gateway, asked } = await sdkPair(
      async (_input, run) => {
        const child = run.start('helper', 'work')
        for await (const { event, payload } of child.events()) {
          if (event === 'delta') run.delta(payload.text)
        }
        const { data, metadata } = await child.result
        await run.ask('Done?')
        return [data, metadata.paperclip_id === child.id]
      },
      {
        durable,
        async helper(_input, run) {
          run.delta('before ')
          const answer = await run.ask('Child?')
          run.delta('after')
          return answer
        },
      },
    )
    const id = await gateway.start()
    for (const text of ['Child?', 'Done?']) {
      const { question_id } = await asked(id, text)
      await new Promise((resolve) => setTimeout(resolve, 200))
      expect((await gateway.answer(id, 7, question_id)).status).toBe(200)
    }
    const events = await gateway.journal(id)
    expect([events.at(-1).payload.data, textOf(events)]).toEqual([[7, true], 'before after'])
    expect(await gateway.list(`parent_id=${id}`)).toHaveLength(1)
  })

  it('a handler cancels a child, and reads why one was refused', async () => {
    const { gateway } = await sdkPair(
      async (_input, run) => {
        const child = run.start('helper', 'work')
        for await (const { event } of child.events()) {
          if (event === 'started') await child.cancel('Enough.')
        }
        const refused = await run.start('other', 'work').events().next().catch(codeOf)
        return [await child.result.catch((error) => error.message), refused]
      },
      { durable, helper: (_input, run) => run.sleep('long', DAY_MS) },
    )
    expect((await gateway.run()).data).toEqual(['The run was cancelled: Enough.', 'forbidden'])
  })
})

it('an approval carries over a deploy by its text or id, and never to a changed question', async () => {
  const version = (amount: number) => async (_input, run) => [
    await run.ask('Same?'),
    await run.ask('Same?'),
    await run.ask(`Worded for ${amount}?`, undefined, { id: 'named' }),
    await run.ask(`Refund ${amount}?`),
    await run.ask('Last?'),
  ]
  const { gateway, deploy, asked } = await sdkPair(version(40))
  const id = await gateway.start()
  for (let n = 0; n < 4; n++) {
    const open = async () => (await gateway.get('/questions')).body.questions[0]
    await gateway.answer(id, n, (await vi.waitUntil(open, 20_000)).question_id)
  }
  await asked(id, 'Last?')
  await deploy(version(4000))
  await gateway.answer(id, 'last', (await asked(id, 'Last?')).question_id)
  await gateway.answer(id, 'again', (await asked(id, 'Refund 4000?')).question_id)
  expect((await gateway.journal(id)).at(-1).payload.data).toEqual([0, 1, 2, 'again', 'last'])
})

it('a sleep that beats a question withdraws it, in each replay too', async () => {
  const outcomes: unknown[] = []
  const { gateway } = await sdkPair(async (_input, run) => {
    const stop = new AbortController()
    const asking = run.ask('In time?', undefined, stop)
    outcomes.push(await Promise.race([asking, run.sleep('limit', 300).then(() => 'late')]))
    stop.abort()
    outcomes.push(await asking.catch(codeOf))
    await nap(run, () => outcomes.length > 2)
  })
  const { events } = await gateway.run()
  expect(outcomes).toEqual(['late', 'cancelled', 'late', 'cancelled'])
  expect(names(events).filter((name) => name === 'paperclip_question_closed')).toHaveLength(1)
})

it('children outlive a deploy of their parent, start once each, and their failures are stored', async () => {
  const release = latch()
  const started: number[] = []
  const { gateway, deploy } = await sdkPair(
    async (_input, run) => {
      const call = (n: number, options?) => run.call('helper', 'work', { n }, options)
      const results = await Promise.all([
        call(0).catch(codeOf),
        call(1),
        call(1),
        call(run.attempt + 1, { id: 'named' }),
      ])
      await run.sleep('nap', 400)
      return results.map((result) => result.data ?? result)
    },
    {
      async helper({ n }) {
        started.push(n)
        await release.opened
        if (n === 0) throw new AgentError('No.', { code: 'zero' })
        return n
      },
    },
  )
  const id = await gateway.start()
  await expect.poll(() => started.length).toBe(4)
  await deploy()
  release.open()
  const events = await gateway.journal(id)
  expect(events.at(-1).payload.data).toEqual(['zero', 1, 1, 2])
  expect(started.sort()).toEqual([0, 1, 1, 2])
  expect(names(events)).not.toContain('retrying')
})

it('a parked handler is collected, though its child, question and sleep go on', async () => {
  setFlagsFromString('--expose-gc')
  const collect = runInNewContext('gc')
  const lasting = new AbortController()
  const held = latch<WeakRef<object>>()
  const { gateway } = await sdkPair(
    async (_input, run) => {
      const local = await run.step('load', () => ({}))
      held.open(new WeakRef(local))
      await Promise.all([
        run.call('helper', 'work', {}, { signal: lasting.signal }),
        run.ask('Go on?', undefined, lasting),
        run.sleep('long', DAY_MS),
      ])
      return local
    },
    { helper: (_input, run) => run.sleep('long', DAY_MS) },
  )
  const id = await gateway.start()
  const reference = await held.opened
  const isGone = () => (collect(), reference.deref() === undefined)
  await expect.poll(isGone, { interval: 300 }).toBe(true)
  await gateway.reaches(id, { status: 'input_required', attempt: 1 })
})
