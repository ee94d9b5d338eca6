/** The contract of an action that holds a conversation. */
import { z } from 'zod'
import type { ActionDefinition } from './contract.js'
import { file } from './files.js'

/** A reply may take many calls of a model. */
const TIMEOUT_MS = 600_000

const textPart = z.object({ type: z.literal('text'), text: z.string() })
// Inline only: given an address, the agent or its provider would fetch whatever a caller named.
const imagePart = z.object({
  type: z.literal('image_url'),
  image_url: z.object({ url: z.string().regex(/^data:image\//), detail: z.string().optional() }),
})
const filePart = z.object({ type: z.literal('file'), file: file() })
const userPart = z.discriminatedUnion('type', [textPart, imagePart, filePart])

const toolCall = z.object({
  id: z.string(),
  type: z.literal('function'),
  function: z.object({ name: z.string(), arguments: z.string() }),
})

const chatMessage = z.discriminatedUnion('role', [
  z.object({
    role: z.literal('user'),
    content: z.union([z.string(), z.array(userPart)]),
  }),
  z.object({
    role: z.literal('assistant'),
    content: z.string().nullable(),
    tool_calls: z.array(toolCall).optional(),
  }),
  z.object({ role: z.literal('tool'), tool_call_id: z.string(), content: z.string() }),
])

/** A message in the chat completions form. */
export type ChatMessage = z.infer<typeof chatMessage>

const input = z.object({ messages: z.array(chatMessage).min(1) })
const output = z.object({ text: z.string() })

type ChatOptions = Omit<ActionDefinition, 'input' | 'output'>

/** An action that takes `{ messages }` and gives `{ text }`. Its timeout is ten minutes by default. */
export function chatAction<Options extends ChatOptions = Record<never, never>>(
  options?: Options,
): Options & { input: typeof input; output: typeof output } {
  return { timeout_ms: TIMEOUT_MS, ...(options as Options), input, output }
}
