/** A model behind OpenAI's chat completions API: vLLM, Ollama, llama.cpp or a hosted one. */
import { clip, isObject } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import type { BackendHost } from '../../runs/backend.js'
import { HttpCalls, knock, lostByStatus, type Reply } from '../foreign/http-calls.js'
import { Lost, Reported, type Service } from '../foreign/service.js'
import { BUSY } from '../http-closures.js'
import { jsonReader } from './caller-schema.js'
import { readCompletion } from './completion.js'
import { contract, SAMPLING } from './contract.js'
import type { OpenaiSettings } from './settings.js'

/** The server's own words stay in the log, so callers get the likely cause. */
const HINTS: Record<number, string> = {
  400: 'the messages may be too long for the model, or an option or the schema unsupported',
  401: 'check its api_key',
  403: 'check its api_key',
  404: 'check its url and model',
}

/** The reasons for finishing that leave a reply cut short. */
const TRUNCATED = ['length', 'content_filter']

export function openaiService(settings: OpenaiSettings, host: BackendHost): Service {
  const http = new HttpCalls(host.maxMessageBytes)
  const { url, headers } = endpoint(settings, '/chat/completions', 'text/event-stream')

  return {
    contract,
    close: () => http.close(),
    describe: () => knock(url).then(() => contract),
    async perform(job) {
      const { input } = job.request
      const readJson = isObject(input.schema) ? jsonReader(input.schema) : undefined
      const reply = await http.send(job, { url, headers, json: bodyOf(settings, input) })
      const isJson = String(reply.headers['content-type']).includes('json')
      if (reply.statusCode >= 300 || isJson) throw notAStream(reply, await http.text(reply))

      const data = await readCompletion(job, reply, host.maxMessageBytes)
      if (!data.text.trim()) {
        const spent = data.finish_reason === 'length'
        const error = spent
          ? 'The model ran out of tokens before it began its reply. Raise max_tokens.'
          : 'The model gave an empty reply.'
        throw new Reported({ code: 'llm_empty_response', error, retryable: true })
      }
      if (TRUNCATED.includes(data.finish_reason)) return { status: 'partial', data }
      return { data: readJson ? { ...data, json: readJson(data.text) } : data }
    },
  }
}

export function endpoint(
  settings: OpenaiSettings,
  path: string,
  accept: string,
): { url: URL; headers: Record<string, string> } {
  const url = new URL(settings.url)
  url.pathname = url.pathname.replace(/\/*$/, path)
  const headers: Record<string, string> = { accept }
  if (settings.api_key) headers.authorization = `Bearer ${settings.api_key}`
  for (const [name, value] of Object.entries(settings.headers ?? {})) {
    headers[name.toLowerCase()] = value
  }
  return { url, headers }
}

function bodyOf({ model, options }: OpenaiSettings, input: JsonObject): JsonObject {
  const { messages, schema } = input
  const body: JsonObject = { stream_options: { include_usage: true }, ...options }
  for (const key of Object.keys(SAMPLING)) if (key in input) body[key] = input[key]
  if (schema) body.response_format = { type: 'json_schema', json_schema: { name: 'reply', schema } }
  return { ...body, model, messages, stream: true }
}

function notAStream(reply: Reply, text: string): Lost {
  if (reply.statusCode < 300) {
    return new Lost({ how: 'garbled', what: 'did not stream its reply', cause: clip(text) })
  }
  const { closure } = lostByStatus(reply, text, [...BUSY, 503])
  const hint = HINTS[reply.statusCode]
  return new Lost({ ...closure, what: hint ? `${closure.what}: ${hint}` : closure.what })
}
