/** Asks a model server for its list, which costs no tokens. */
import { z } from 'zod'
import { HttpCalls } from '../../gateway/backends/foreign/http-calls.js'
import { tryJson } from '../../gateway/backends/older/form.js'
import { endpoint } from '../../gateway/backends/openai/service.js'
import type { OpenaiSettings } from '../../gateway/backends/openai/settings.js'
import { DEFAULT_MAX_MESSAGE_BYTES } from '../../protocol/limits.js'
import { failed, ok, warning, type Check } from './check.js'

const MAX_LISTED = 8

/** Ollama's `data` is null until a model has been pulled. */
const listing = z.object({
  data: z.array(z.object({ id: z.string(), owned_by: z.string().nullish() })).nullable(),
})

export async function checkModel(settings: OpenaiSettings, signal: AbortSignal): Promise<Check> {
  const http = new HttpCalls(DEFAULT_MAX_MESSAGE_BYTES)
  try {
    const call = { ...endpoint(settings, '/models', 'application/json'), method: 'GET' }
    const reply = await http.send({ signal }, call)
    return judge(settings.model, reply.statusCode, await http.text(reply))
  } finally {
    await http.close()
  }
}

function judge(model: string, status: number, text: string): Check {
  const answered = `The server answered /models with HTTP ${status}`
  if (status === 401 || status === 403) {
    return failed('back_end', `${answered}.`, 'Set api_key to a key that it accepts.')
  }
  if (status >= 500) {
    return failed('back_end', `${answered}.`, 'Wait if it is loading the model, or read its log.')
  }
  const { data: list } = listing.safeParse(tryJson(text))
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
