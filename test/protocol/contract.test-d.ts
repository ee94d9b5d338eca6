import { expectTypeOf, it } from 'vitest'
import { z } from 'zod'
import type { HandlerTypes } from '../../src/protocol/contract.js'
import { defineContract } from '../../src/protocol/index.js'
import type {
  ActionName,
  AgentContract,
  Contract,
  EventsOf,
  InputOf,
  OutputOf,
  RunEvent,
} from '../../src/protocol/index.js'

const documents = defineContract({
  agent_id: 'documents',
  version: '1.0.0',
  actions: {
    summarize: {
      input: z.object({
        since: z.string().transform((text) => new Date(text)),
        length: z.number().default(100),
      }),
      output: z.object({ summary: z.string(), pages: z.number().default(1) }),
      events: { parsing_page: z.object({ page: z.number() }) },
    },
    ping: {},
  },
})
type Documents = typeof documents

it('is a contract, and knows its actions', () => {
  expectTypeOf(documents).toExtend<Contract>()
  expectTypeOf(documents).toExtend<AgentContract>()
  expectTypeOf<ActionName<Documents>>().toEqualTypeOf<'summarize' | 'ping'>()
})

it('gives callers the wire types, and handlers the parsed ones', () => {
  type Handler = HandlerTypes<Documents, 'summarize'>
  expectTypeOf<InputOf<Documents, 'summarize'>>().toEqualTypeOf<{
    since: string
    length?: number
  }>()
  expectTypeOf<Handler['input']>().toEqualTypeOf<{ since: Date; length: number }>()
  expectTypeOf<Handler['output']>().toEqualTypeOf<{ summary: string; pages?: number }>()
  expectTypeOf<OutputOf<Documents, 'summarize'>>().toEqualTypeOf<{
    summary: string
    pages: number
  }>()
})

it('allows anything where a schema is left out', () => {
  expectTypeOf<InputOf<Documents, 'ping'>>().toEqualTypeOf<Record<string, unknown>>()
  expectTypeOf<OutputOf<Documents, 'ping'>>().toBeUnknown()
  expectTypeOf<keyof EventsOf<Documents, 'ping'>>().toBeNever()
})

it('narrows an event by its name', () => {
  const event = {} as RunEvent<OutputOf<Documents, 'summarize'>, EventsOf<Documents, 'summarize'>>
  if (event.event === 'parsing_page') expectTypeOf(event.payload).toEqualTypeOf<{ page: number }>()
  if (event.event === 'completed') {
    const { status, data } = event.payload
    if (status === 'success') expectTypeOf(data.summary).toBeString()
    else expectTypeOf(data.summary).toEqualTypeOf<string | undefined>()
  }
})

it('refuses what is not a Zod schema', () => {
  // @ts-expect-error the shape must be wrapped in z.object
  defineContract({ agent_id: 'a', version: '1', actions: { a: { input: { a: z.string() } } } })
})
