/** The body of a request for a chat completion. */
import { isObject } from '../../../protocol/json.js'
import type { AgentRequestPayload, JsonObject } from '../../../protocol/messages.js'
import { SAMPLING } from './contract.js'
import { messagesOf } from './messages.js'
import type { OpenaiSettings } from './settings.js'
import { fitsStrictMode } from './strict.js'

const OPENAI_REASONING_MODEL = /^(o[1-9]|gpt-[5-9])\b/

export function bodyOf(settings: OpenaiSettings, request: AgentRequestPayload): JsonObject {
  const { model, options = {} } = settings
  const { input } = request
  const { schema } = input
  const messages = messagesOf(request, 'tools' in options)
  const all: JsonObject = { stream_options: { include_usage: true }, ...options }
  for (const key of Object.keys(SAMPLING)) if (key in input) all[key] = input[key]

  const { max_tokens, max_completion_tokens, ...body } = all
  const limit =
    input.max_completion_tokens ?? input.max_tokens ?? max_completion_tokens ?? max_tokens
  body[limitName(settings, input)] = limit ?? undefined
  if (isObject(schema)) {
    const json_schema = { name: 'reply', schema, strict: fitsStrictMode(schema) || undefined }
    body.response_format = { type: 'json_schema', json_schema }
  }
  return { ...body, model, messages, stream: true }
}

/** The two names mean one limit. OpenAI's reasoning models refuse the old, and some servers lack the new. */
function limitName({ url, model, options = {} }: OpenaiSettings, input: JsonObject): string {
  const needsNew = new URL(url).hostname === 'api.openai.com' || OPENAI_REASONING_MODEL.test(model)
  if (needsNew || 'max_completion_tokens' in options) return 'max_completion_tokens'
  const asksNew = 'max_completion_tokens' in input && !('max_tokens' in options)
  return asksNew ? 'max_completion_tokens' : 'max_tokens'
}
