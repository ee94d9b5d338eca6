/** What a model server's errors mean. Its own words stay in the log, so callers get the likely cause. */
import { clip, isObject, own } from '../../../protocol/json.js'
import { lostByStatus, type Reply } from '../foreign/http-calls.js'
import { Lost, Reported } from '../foreign/service.js'
import { BUSY } from '../http-closures.js'
import { tryJson } from '../json-replies.js'

const SHORTEN = 'send fewer, or for a conversation lower its history_turns'
const TOO_LONG = `the messages are too long for the model (context_length_exceeded); ${SHORTEN}`

const BY_STATUS: Record<number, string> = {
  400: 'the messages may be too long for the model (see history_turns), or an option or the schema unsupported',
  401: 'check its api_key',
  402: "check its account's balance",
  403: 'check its api_key',
  404: 'check its url and model',
  413: `the messages are too long for the server; ${SHORTEN}`,
}

/** By an error's `code` or `type`. Trying again mends none of these. */
const LASTING: Record<string, string> = {
  insufficient_quota: "its quota is used up (insufficient_quota); check its account's billing",
  content_filter: 'its content filter refused the messages (content_filter)',
  context_length_exceeded: TOO_LONG,
  exceed_context_size_error: TOO_LONG,
}

function lastingCause(error: unknown): string | undefined {
  if (!isObject(error)) return undefined
  const { code, type, param, message } = error
  // vLLM has no code for it.
  if (typeof message === 'string' && message.includes('maximum context length')) return TOO_LONG
  if (code === 'unsupported_parameter' && param === 'max_tokens') {
    return 'its model refuses max_tokens; set max_completion_tokens in its options'
  }
  const name = [code, type].find((one) => typeof one === 'string' && own(LASTING, one))
  return own(LASTING, String(name))
}

/** For an error, or a reply of another form, in place of the stream. */
export function notAStream(reply: Reply, text: string): Lost {
  if (reply.statusCode < 300) {
    return new Lost({ how: 'garbled', what: 'did not stream its reply', cause: clip(text) })
  }
  const { closure } = lostByStatus(reply, text, [...BUSY, 503])
  const body = tryJson(text)
  const lasting = lastingCause(isObject(body) && body.error)
  const hint = lasting ?? BY_STATUS[reply.statusCode]
  return new Lost({
    ...closure,
    ...(hint && { what: `${closure.what}: ${hint}` }),
    ...(lasting && { retry_after_ms: undefined }),
  })
}

/** For a chunk that holds an error, or a finish reason that says the server failed. */
export function failedMidway(error: unknown, reason: string | undefined, raw: string): Reported {
  const lasting = lastingCause(error)
  const why = lasting ? `: ${lasting}` : reason ? ` (${reason})` : ''
  const message = `The model server failed in the middle of its reply${why}.`
  return new Reported({ error: message, retryable: !lasting }, clip(raw, 4_000))
}

/** A refusal is the model's answer to the caller, and so is shown. */
export const refused = (refusal: string): Reported =>
  new Reported({ code: 'rejected', error: `The model refused: ${clip(refusal.trim(), 1_000)}` })

/** For a reply that has no text. */
export function saidNothing(reason: string): Reported {
  if (reason === 'content_filter') {
    const error = "The model server's content filter withheld the reply (content_filter)."
    return new Reported({ code: 'rejected', error })
  }
  if (reason === 'model_length') {
    const error =
      "The model's context was full before its reply began (model_length). Send less, or lower history_turns."
    return new Reported({ code: 'llm_empty_response', error, retryable: false })
  }
  const error =
    reason === 'length'
      ? 'The model ran out of tokens before it began its reply. Raise max_tokens.'
      : `The model gave an empty reply${reason === 'stop' ? '' : ` (${clip(reason, 40)})`}.`
  return new Reported({ code: 'llm_empty_response', error, retryable: true })
}
