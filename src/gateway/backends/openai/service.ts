/** A model behind OpenAI's chat completions API: vLLM, Ollama, llama.cpp or a hosted one. */
import { isObject } from '../../../protocol/json.js'
import { UsageMeter } from '../../../protocol/usage-meter.js'
import type { BackendHost } from '../backend.js'
import { withFilesInline } from '../foreign/attachments.js'
import { HttpCalls, knock } from '../foreign/http-calls.js'
import type { Job, Service } from '../foreign/service.js'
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
  // llama.cpp gives running counts only if asked, and other servers refuse the field that asks.
  let isLlamaCpp = false

  return {
    contract,
    close: () => http.close(),
    describe: () => knock(url).then(() => contract),
    async perform(job) {
      const { input } = job.request
      const readJson = isObject(input.schema) ? jsonReader(input.schema) : undefined
      const json = {
        ...(isLlamaCpp && { timings_per_token: true }),
        ...bodyOf(settings, await withFilesInline(job.request, host)),
      }
      const reply = await http.send(job, { url, headers, json })
      isLlamaCpp = reply.headers.server === 'llama.cpp'
      const isJson = String(reply.headers['content-type']).includes('json')
      if (reply.statusCode >= 300 || isJson) throw notAStream(reply, await http.text(reply))

      const meter = new UsageMeter((usage) => job.emit('paperclip_usage', usage), settings.model)
      const reading = { maxBytes: host.maxMessageBytes, meter, onText: readJson && drafter(job) }
      const data = await readCompletion(job, reply, reading).finally(() => meter.end())
      const isSilent = !data.text.trim()
      if (isSilent && !data.tool_calls) throw saidNothing(data.finish_reason)
      if (!WHOLE.test(data.finish_reason) || (isSilent && readJson))
        return { status: 'partial', data }
      if (!readJson) return { data }
      const output = { ...data, json: readJson(data.text) }
      job.emit('paperclip_draft', { text: '}' })
      return { data: output }
    },
  }
}

/** A draft is of the action's output, in which the model's JSON is the field `json`. */
function drafter(job: Job): (text: string) => void {
  let opening = '{"json":'
  return (text) => {
    job.emit('paperclip_draft', { text: opening + text })
    opening = ''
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
