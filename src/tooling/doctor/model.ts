/** Asks a model server for its list, which costs no tokens. */
import { z } from 'zod'
import { HttpCalls } from '../../gateway/backends/foreign/http-calls.js'
import { hasMoreParts, tryJson } from '../../gateway/backends/json-replies.js'
import { endpoint } from '../../gateway/backends/openai/service.js'
import type { OpenaiSettings } from '../../gateway/backends/openai/settings.js'
import { DEFAULT_MAX_MESSAGE_BYTES } from '../../protocol/limits.js'
import { failed, ok, warning, type Check } from './check.js'

const MAX_LISTED = 8
const MAX_PARTS = 200_000
/** Ollama's default context on most machines, in tokens. */
const SMALL_CONTEXT = 4_096

/** Ollama's `data` is null until a model has been pulled. */
const listing = z.object({
  data: z.array(z.object({ id: z.string(), owned_by: z.string().nullish() })).nullable(),
})

/** Ollama's own list of the models that it has loaded. */
const loaded = z.object({
  models: z.array(z.object({ name: z.string(), context_length: z.number().optional() })),
})

function read<Value>(schema: z.ZodType<Value>, text: string): Value | undefined {
  const json = tryJson(text)
  return hasMoreParts(json, MAX_PARTS) ? undefined : schema.safeParse(json).data
}

export async function checkModel(settings: OpenaiSettings, signal: AbortSignal): Promise<Check> {
  const http = new HttpCalls(DEFAULT_MAX_MESSAGE_BYTES)
  try {
    const call = { ...endpoint(settings, '/models', 'application/json'), method: 'GET' }
    const reply = await http.send({ signal }, call)
    const text = await http.text(reply)
    const check = judge(settings.model, reply.statusCode, text)
    const isOllama = read(listing, text)?.data?.some(({ owned_by }) => owned_by === 'library')
    if (check.status !== 'ok' || !isOllama) return check
    const running = await http.send({ signal }, { ...call, url: new URL('../api/ps', call.url) })
    return judgeContext(settings.model, await http.text(running)) ?? check
  } finally {
    await http.close()
  }
}

/** Only a loaded model has a context to report. */
function judgeContext(model: string, text: string): Check | undefined {
  const mine = read(loaded, text)?.models.find(({ name }) =>
    [model, `${model}:latest`].includes(name),
  )
  const tokens = mine?.context_length
  if (!tokens || tokens > SMALL_CONTEXT) return undefined
  return warning(
    'back_end',
    `Ollama gives "${model}" a context of ${tokens} tokens, and silently drops what does not fit.`,
    'Start Ollama with a larger OLLAMA_CONTEXT_LENGTH, such as 32768.',
  )
}

function judge(model: string, status: number, text: string): Check {
  const answered = `The server answered /models with HTTP ${status}`
  if (status === 401 || status === 403) {
    return failed('back_end', `${answered}.`, 'Set api_key to a key that it accepts.')
  }
  if (status >= 500) {
    return failed('back_end', `${answered}.`, 'Wait if it is loading the model, or read its log.')
  }
  const list = read(listing, text)
  if (!list) {
    const message = `${answered} and no list, so the model is unchecked.`
    return warning('back_end', message, 'If calls fail, check the path in url.')
  }

  const models = list.data ?? []
  if (models.length === 1 && models[0]!.owned_by === 'llamacpp') {
    return ok('back_end', 'llama.cpp serves its one model under any name.')
  }
  const ids = models.map(({ id }) => id)
  // Ollama lists a name with its tag, and Gemini with a prefix.
  if ([model, `${model}:latest`, `models/${model}`].some((name) => ids.includes(name))) {
    return ok('back_end', `The server has the model "${model}".`)
  }
  const more = ids.length > MAX_LISTED ? ` and ${ids.length - MAX_LISTED} more` : ''
  const has = ids.slice(0, MAX_LISTED).join(', ') || 'none'
  return failed(
    'back_end',
    `The server has no model "${model}". It lists ${has}${more}.`,
    'Correct model, or load it on the server, as with "ollama pull".',
  )
}
