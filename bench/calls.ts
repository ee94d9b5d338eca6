/** Calls in Paperclip's dialect, made with little CPU, since the load shares the servers' cores. */
import type { Envelope, ResponsePayload } from 'paperclip-protocol'
import { BalancedPool, Pool, type Dispatcher } from 'undici'

const REPLY_TIMEOUT_MS = 10_000

/** Several addresses share the connections equally. */
export function connect(urls: string | string[], connections: number): Dispatcher {
  const origins = [urls].flat().map((url) => new URL(url).origin)
  const options = {
    connections: connections / origins.length,
    headersTimeout: REPLY_TIMEOUT_MS,
    bodyTimeout: REPLY_TIMEOUT_MS,
  }
  return origins.length > 1 ? new BalancedPool(origins, options) : new Pool(origins[0]!, options)
}

/** Returns the reply's body. Throws unless its status is 200. */
export async function post(
  connections: Dispatcher,
  type: 'request' | 'cancel' | 'answer',
  payload: object,
  accept = 'application/json',
): Promise<Dispatcher.ResponseData['body']> {
  const { statusCode, body } = await connections.request({
    path: '/api/paperclip',
    method: 'POST',
    headers: { 'content-type': 'application/json', accept },
    body: JSON.stringify({ version: '1.2', type, payload }),
  })
  if (statusCode !== 200) throw new Error(`HTTP ${statusCode}: ${await body.text()}`)
  return body
}

/** Returns the data of a run of the benchmark's agent. Throws unless it succeeded. */
export async function call<Data>(
  connections: Dispatcher,
  action: string,
  input: object,
): Promise<Data> {
  const body = await post(connections, 'request', { agent_id: 'bench', action, input })
  const { payload } = (await body.json()) as Envelope
  if (payload.status !== 'success') throw new Error(`${action} failed: ${JSON.stringify(payload)}`)
  return payload.data as Data
}

/** The body of a call to `echo`, for a load that writes its own HTTP. */
export const echoRequest = (text: string): string =>
  JSON.stringify({
    version: '1.2',
    type: 'request',
    payload: { agent_id: 'bench', action: 'echo', input: { text } },
  })

export async function echo(connections: Dispatcher, text: string): Promise<unknown> {
  const request = { agent_id: 'bench', action: 'echo', input: { text } }
  const body = await post(connections, 'request', request)
  const { payload } = (await body.json()) as Envelope<'response', ResponsePayload<{ text: string }>>
  return payload.status === 'success' ? payload.data.text : payload
}
