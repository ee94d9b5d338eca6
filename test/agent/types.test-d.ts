import { expectTypeOf, it } from 'vitest'
import { z } from 'zod'
import { createAgent, serveStdio } from '../../src/agent/index.js'
import { defineContract } from '../../src/protocol/index.js'
import { runAction } from '../../src/testing/index.js'

const contract = defineContract({
  agent_id: 'documents',
  version: '1.0.0',
  actions: {
    summarize: {
      input: z.object({ text: z.string(), max_length: z.number().default(200) }),
      output: z.object({ summary: z.string(), tone: z.enum(['dry', 'warm']) }),
      events: { page: z.object({ number: z.number() }), done: z.object({}) },
    },
  },
})

const agent = createAgent(contract, {
  async summarize(input, run) {
    expectTypeOf(input).toEqualTypeOf<{ text: string; max_length: number }>()
    expectTypeOf(run.context.session_id).toEqualTypeOf<string | undefined>()
    expectTypeOf(run.context.timezone).toBeUnknown()
    run.emit('page', { number: 1 })
    run.emit('done')
    // @ts-expect-error no such event
    run.emit('pages', { number: 1 })
    // @ts-expect-error no such field
    run.emit('page', { numbr: 1 })
    // @ts-expect-error the payload is required
    run.emit('page')
    // @ts-expect-error no such field
    run.partial({ sumary: '' })
    return input.text ? { summary: '', tone: 'dry' } : run.partial({ summary: '' })
  },
})

it('holds handlers to the contract', () => {
  serveStdio(agent)
  createAgent(contract, { summarize: () => ({ summary: '', tone: 'warm' }) })
  // @ts-expect-error no such field
  createAgent(contract, { summarize: async () => ({ sumary: '', tone: 'dry' }) })
  // @ts-expect-error only run.partial makes a partial result
  createAgent(contract, { summarize: () => ({ data: {} }) })
  // @ts-expect-error a handler is missing
  createAgent(contract, {})
})

it('types runAction', async () => {
  const { events, response } = await runAction(agent, 'summarize', { text: '' })
  if (response.status === 'success') expectTypeOf(response.data.summary).toBeString()
  for (const event of events) {
    if (event.event === 'page') expectTypeOf(event.payload).toEqualTypeOf<{ number: number }>()
  }
  // @ts-expect-error no such field
  await runAction(agent, 'summarize', { txt: '' })
  // @ts-expect-error no such action
  await runAction(agent, 'summarise', { text: '' })
})

it('takes a plain JSON contract', async () => {
  const plain = createAgent(
    { agent_id: 'echo', version: '1', actions: { echo: { events: { heard: {} } } } },
    {
      echo(input, run) {
        expectTypeOf(input).toEqualTypeOf<Record<string, unknown>>()
        run.emit('heard', input)
        return input
      },
    },
  )
  expectTypeOf((await runAction(plain, 'echo', { a: 1 })).response.data).toBeUnknown()
})

it('types steps, started children and who answered', () => {
  interface Order {
    total: number
    note?: string
    lines: readonly { sku: string }[]
  }
  type Json = string | number | null | Json[] | { [key: string]: Json }
  createAgent(contract, {
    async summarize(_input, { step, sleep, start, ask }) {
      expectTypeOf(await step('a', async () => ({}) as Order)).toEqualTypeOf<Order>()
      expectTypeOf(await step('b', ({ key }) => key)).toEqualTypeOf<string>()
      expectTypeOf(await step('c', async ({ signal }) => signal.throwIfAborted())).toBeVoid()
      expectTypeOf(await step('d', () => null as Json, { once: true })).toEqualTypeOf<Json>()
      expectTypeOf(await step('e', () => ({}) as unknown)).toBeUnknown()
      expectTypeOf(await step('f', () => JSON.parse('1'))).toBeAny()
      await step('g', () => [1, { a: undefined }] as const)
      await step('h', () => ({}) as Record<string, unknown> | undefined)
      await step('i', () => Promise.reject(new Error()))
      // @ts-expect-error a Date is not JSON
      await step('j', () => new Date())
      // @ts-expect-error nor is one further down
      await step('k', async ({ key }) => ({ key, list: [{ at: new Date() }] }))
      // @ts-expect-error nor is a BigInt
      await step('l', () => ({}) as { id?: bigint })
      // @ts-expect-error nor is a Map
      await step('m', () => new Map<string, string>())
      await sleep('n', new Date())

      for await (const event of start(contract, 'summarize', { text: '' }).events()) {
        if (event.event === 'page') expectTypeOf(event.payload.number).toBeNumber()
      }
      const answer = await ask('Sure?', z.boolean(), { with_user: true, scope: 'refunds' })
      expectTypeOf(answer).toEqualTypeOf<{ value: boolean; user_id: string }>()
      expectTypeOf(await ask('Sure?', z.boolean(), { timeout_ms: 1 })).toEqualTypeOf<boolean>()
      return { summary: '', tone: 'dry' }
    },
  })
})

it('types child calls and answers', () => {
  createAgent(contract, {
    async summarize(_input, { call, ask }) {
      const child = await call(contract, 'summarize', { text: '' })
      if (child.status === 'success') expectTypeOf(child.data.summary).toEqualTypeOf<string>()
      // @ts-expect-error no such field
      await call(contract, 'summarize', { txt: '' })
      // @ts-expect-error no such action
      await call(contract, 'summarise', { text: '' })
      expectTypeOf((await call('other', 'work')).data).not.toBeAny()
      expectTypeOf(await ask('Sure?', z.boolean())).toEqualTypeOf<boolean>()
      expectTypeOf(await ask('Anything?')).toBeUnknown()
      return { summary: '', tone: 'dry' }
    },
  })
})
