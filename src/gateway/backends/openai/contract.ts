import { z } from 'zod'
import { file } from '../../../protocol/files.js'
import type { AgentContract, JsonObject } from '../../../protocol/messages.js'
import { object, string } from '../foreign/contracts.js'

const TIMEOUT_MS = 600_000

const between = (minimum: number, maximum: number) => ({ type: 'number', minimum, maximum })
const record = (properties: JsonObject, required = Object.keys(properties)) => ({
  ...object(properties, ...required),
  additionalProperties: false,
})

/** What a caller may set. Each goes to the server under the same name, but see `limitName`. */
export const SAMPLING = {
  temperature: between(0, 2),
  top_p: between(0, 1),
  top_k: { type: 'integer', minimum: -1 },
  min_p: between(0, 1),
  max_tokens: { type: 'integer', minimum: 1 },
  max_completion_tokens: { type: 'integer', minimum: 1 },
  stop: { type: ['string', 'array'], items: string },
  seed: { type: 'integer' },
  presence_penalty: between(-2, 2),
  frequency_penalty: between(-2, 2),
  repetition_penalty: { type: 'number', exclusiveMinimum: 0 },
}

const { $schema, ...reference } = z.toJSONSchema(file(), { io: 'input' })

/** An image comes inline or as a file: given an address, the server would fetch whatever a caller named. */
const part = {
  anyOf: [
    record({ type: { const: 'text' }, text: string }),
    record({
      type: { const: 'image_url' },
      image_url: record({ url: { ...string, pattern: '^data:image/' }, detail: string }, ['url']),
    }),
    record({ type: { const: 'file' }, file: reference }),
  ],
}

const toolCalls = {
  type: 'array',
  items: record({
    id: string,
    type: { const: 'function' },
    function: record({ name: string, arguments: string }),
  }),
}

const message = {
  ...record(
    {
      role: { enum: ['system', 'developer', 'user', 'assistant', 'tool'] },
      content: { type: ['string', 'array', 'null'], items: part },
      name: string,
      tool_calls: toolCalls,
      tool_call_id: string,
    },
    ['role', 'content'],
  ),
  if: { required: ['tool_calls'] },
  else: { properties: { content: { type: ['string', 'array'] } } },
}

const tokens = { type: 'integer' }

export const contract: AgentContract = {
  agent_id: 'openai',
  version: '1.0.0',
  actions: {
    chat: {
      description: 'Continues a conversation with a language model.',
      idempotent: true,
      timeout_ms: TIMEOUT_MS,
      input: record(
        {
          messages: { type: 'array', minItems: 1, items: message },
          schema: { type: 'object', description: 'A JSON Schema that the reply must fit.' },
          ...SAMPLING,
        },
        ['messages'],
      ),
      output: object(
        {
          text: string,
          finish_reason: string,
          usage: {
            type: ['object', 'null'],
            properties: { prompt_tokens: tokens, completion_tokens: tokens, total_tokens: tokens },
          },
          tool_calls: { ...toolCalls, description: 'What the model asked for. None was run.' },
          json: { description: 'The reply, parsed and validated, if a schema was given.' },
        },
        'text',
        'finish_reason',
        'usage',
      ),
    },
  },
}
