/** A model behind OpenAI's chat completions API: vLLM, Ollama, llama.cpp or a hosted one. */
import { isObject } from '../../../protocol/json.js'
import type { BackendHost } from '../backend.js'
import { HttpCalls, knock } from '../foreign/http-calls.js'
import type { Service } from '../foreign/service.js'
import { jsonReader } from './caller-schema.js'
import { readCompletion } from './completion.js'
import { contract } from './contract.js'
import { notAStream, saidNothing } from './failures.js'
import { bodyOf } from './request.js'
import type { OpenaiSettings } from './settings.js'

/** The reasons for finishing that mean a whole reply. Servers keep adding others, which cut it short. */
const WHOLE = /^(stop|stop_sequence|eos|eos_token|end|end_turn|complete|tool_calls)$/i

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
      if (!data.text.trim()) throw saidNothing(data.finish_reason)
      if (!WHOLE.test(data.finish_reason)) return { status: 'partial', data }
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
