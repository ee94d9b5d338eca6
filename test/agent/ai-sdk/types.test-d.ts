import { Output, stepCountIs, tool, type LanguageModel } from 'ai'
import { expectTypeOf, it } from 'vitest'
import { z } from 'zod'
import { chatHandler } from '../../../src/agent/ai-sdk/index.js'
import { createAgent } from '../../../src/agent/index.js'
import { chatAction, defineContract, type ChatMessage } from '../../../src/protocol/index.js'

declare const model: LanguageModel
const tools = { find: tool({ inputSchema: z.object({ id: z.number() }), execute: ({ id }) => id }) }
const contractOf = <Action extends object>(chat: Action) =>
  defineContract({ agent_id: 'support', version: '1', actions: { chat } })

it('fits a chatAction, and infers the tools', () => {
  const chat = chatHandler({ model, system: 'Be brief.', tools, stopWhen: stepCountIs(10) })
  createAgent(contractOf(chatAction()), { chat })
  createAgent(contractOf(chatAction({ durable: true })), {
    chat: chatHandler({
      model,
      tools,
      stopWhen: stepCountIs(10),
      activeTools: ['find'],
      onStepFinish: ({ staticToolCalls }) =>
        void expectTypeOf(staticToolCalls[0]!.input).toEqualTypeOf<{ id: number }>(),
    }),
  })
  // @ts-expect-error there is no such tool
  chatHandler({ model, tools, activeTools: ['lose'] })
  // @ts-expect-error a model is required
  chatHandler({ tools })
})

it("gives a function the action's input and run", () => {
  const events = { source: z.object({ url: z.string() }) }
  createAgent(contractOf(chatAction({ events })), {
    chat: chatHandler(async (input, run) => {
      expectTypeOf(input.messages).toEqualTypeOf<ChatMessage[]>()
      run.emit('source', { url: 'a' })
      const found = await run.tool('find', {}, () => ({ at: new Date(), ids: [1] }))
      expectTypeOf(found).toEqualTypeOf<{ at: string; ids: number[] }>()
      return { model, tools, stopWhen: stepCountIs(10) }
    }),
  })
})

it('holds the output to the contract', () => {
  const schema = z.object({ title: z.string() })
  const report = contractOf({ input: z.object({ topic: z.string() }), output: schema })
  const output = Output.object({ schema })
  createAgent(report, { chat: chatHandler(({ topic }) => ({ model, prompt: topic, output })) })
  // @ts-expect-error with no output it gives { text }
  createAgent(report, { chat: chatHandler({ model }) })
})
