import { useChat } from '@ai-sdk/react'
import type { UIMessage } from 'ai'
import { expectTypeOf, it } from 'vitest'
import { createChatTransport, type RunDataParts } from '../../src/client/ai-sdk/index.js'
import { createClient } from '../../src/client/index.js'
import { writer } from './contract.js'

it('fits a chat with typed parts', () => {
  type Message = UIMessage<unknown, RunDataParts & { drafted: { words: number } }>
  const transport = createChatTransport(createClient(), writer, 'greet')
  const part = useChat<Message>({ transport }).messages[0]!.parts[0]!
  if (part.type === 'data-input_required') expectTypeOf(part.data.question_id).toBeString()
  if (part.type === 'data-drafted') expectTypeOf(part.data.words).toBeNumber()
})

it("takes only the contract's actions", () => {
  // @ts-expect-error the writer has no such action
  createChatTransport(createClient(), writer, 'chat')
})
