/** Makes the HTTP request for a run. Whatever a caller sends stays inside the part that it fills. */
import { own } from '../../../protocol/json.js'
import type { AgentRequestPayload, JsonObject } from '../../../protocol/messages.js'
import type { HttpCall } from '../foreign/http-calls.js'
import { Reported } from '../foreign/service.js'
import { encodeBody } from './body.js'
import { PLACEHOLDER, type RestAction } from './settings.js'
import { compileTemplate, failingAs } from './template.js'

type Part = 'path' | 'query' | 'headers'

export function requestMaker(
  action: RestAction,
  fixedHeaders: Record<string, string> = {},
): (request: AgentRequestPayload) => HttpCall {
  const { method, path, query, headers } = action
  const sendsInput = method.startsWith('p') && !path && !query && action.body === undefined
  const body = sendsInput ? '$.input' : action.body
  const template = compileTemplate({
    path: path ?? {},
    query: query ?? {},
    headers: headers ?? {},
    body,
  })
  const fill = failingAs('invalid_payload', 'The input', template)

  function refuse(part: Part, name: string, problem: string): never {
    const from = action[part]![name]!
    const error = `${from.startsWith('$') ? from : name} goes into the request's ${part}, so it ${problem}.`
    throw new Reported({ code: 'invalid_payload', error })
  }

  function textOf(part: Part, name: string, value: unknown): string {
    if (typeof value === 'number' || typeof value === 'boolean') return String(value)
    if (typeof value !== 'string') refuse(part, name, 'must be a string, a number or a boolean')
    if (/\p{Surrogate}/u.test(value)) refuse(part, name, 'must be well-formed Unicode')
    return value
  }

  function fillSegment(segment: string, values: JsonObject): string {
    let last: string | undefined
    const filled = segment.replace(PLACEHOLDER, (_whole, name: string) => {
      const text = textOf('path', (last = name), own(values, name))
      // Encoding a slash is not enough: WSGI and ASGI servers decode it before they route.
      if (/[/\\\p{Cc}]/u.test(text)) refuse('path', name, 'must hold no slash or control character')
      return encodeURIComponent(text)
    })
    if (last !== undefined && /^(\.|%2e){0,2}$/i.test(filled)) {
      refuse('path', last, 'must not be empty, "." or ".."')
    }
    return filled
  }

  return ({ input, context, paperclip_id }) => {
    // A service could echo these to the caller, and has no use for them.
    const { scope_token, gateway_url, ...shared } = context
    const values = fill({ input, context: shared, paperclip_id }) as Record<Part, JsonObject> & {
      body?: unknown
    }

    const url = new URL(action.url)
    url.pathname = url.pathname
      .split('/')
      .map((segment) => fillSegment(segment, values.path))
      .join('/')
    // In one step, as each change to a URL's query writes all of it again.
    const pairs = Object.entries(values.query).flatMap(([name, value]) =>
      (value === null ? [] : [value].flat()).map(
        (item) => `${encodeURIComponent(name)}=${encodeURIComponent(textOf('query', name, item))}`,
      ),
    )
    url.search = [url.search, ...pairs].filter(Boolean).join('&')

    const sent: Record<string, string> = { accept: 'application/json' }
    for (const [name, value] of Object.entries(fixedHeaders)) sent[name.toLowerCase()] = value
    for (const [name, value] of Object.entries(values.headers)) {
      if (value === null) continue
      const text = (sent[name.toLowerCase()] = textOf('headers', name, value))
      if (/[^\t -~\xa0-\xff]/.test(text))
        refuse('headers', name, 'must be one line of Latin-1 text')
    }
    const encoded =
      values.body === undefined
        ? undefined
        : encodeBody(values.body, (sent['content-type'] ??= 'application/json'))
    return { url, method: method.toUpperCase(), headers: sent, body: encoded }
  }
}
