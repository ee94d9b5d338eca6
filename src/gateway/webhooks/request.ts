/** One try of one webhook, as Standard Webhooks describes it. */
import { createHash, createHmac } from 'node:crypto'
import { messageOf } from '../../protocol/failures.js'
import { readText, type OutgoingHttp, type OutgoingRequest } from '../outgoing-http/index.js'
import { retryAfterMs } from '../outgoing-http/retry-after.js'
import type { WebhookMessage } from '../stores/webhook-store.js'
import type { WebhookSettings } from './settings.js'

const TIMEOUT_MS = 15_000
/** A reply is read only so that its connection can be used again. */
const MAX_REPLY_BYTES = 64 * 1024

interface FailedTry {
  /** It holds nothing of the reply but its status, and of the URL at most the host. */
  cause: string
  retry_after_ms?: number
}

export const webhookIdOf = (key: string): string =>
  `msg_${createHash('sha256').update(key).digest('hex').slice(0, 32)}`

function bodyOf({ body: { type, timestamp, summary, response } }: WebhookMessage): string {
  const data = response ? `${summary.slice(0, -1)},"response":${response}}` : summary
  return `{"type":"${type}","timestamp":"${timestamp}","data":${data}}`
}

function signedRequest(settings: WebhookSettings, message: WebhookMessage): OutgoingRequest {
  const [id, timestamp] = [webhookIdOf(message.key), String(Math.floor(Date.now() / 1000))]
  const [url, body] = [new URL(settings.url), bodyOf(message)]
  const signature = createHmac('sha256', Buffer.from(settings.secret, 'base64'))
    .update(`${id}.${timestamp}.`)
    .update(body)
    .digest('base64')
  const login = decodeURIComponent(`${url.username}:${url.password}`)
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${signature}`,
    authorization: login === ':' ? undefined : `Basic ${Buffer.from(login).toString('base64')}`,
  }
  return { url, method: 'POST', headers, body }
}

/** Gives nothing if the receiver took it. It aborts `stop` when its time is up, and never rejects. */
export async function postWebhook(
  http: OutgoingHttp,
  settings: WebhookSettings,
  message: WebhookMessage,
  stop: AbortController,
): Promise<FailedTry | undefined> {
  const late = () => stop.abort(new Error(`no reply within ${TIMEOUT_MS / 1000} s`))
  const timer = setTimeout(late, TIMEOUT_MS)
  try {
    const reply = await http.request({ ...signedRequest(settings, message), signal: stop.signal })
    await readText(reply, MAX_REPLY_BYTES).catch(() => {})
    const { statusCode: status, headers } = reply
    if (status < 300) return undefined
    const advice = status < 400 ? ', and redirects are not followed. Give the final url' : ''
    return {
      cause: `HTTP ${status}${advice}`,
      retry_after_ms: retryAfterMs(headers['retry-after']),
    }
  } catch (error) {
    // A host whose every address refuses gives an error with no message.
    return { cause: messageOf(error) || String((error as NodeJS.ErrnoException).code) }
  } finally {
    clearTimeout(timer)
  }
}
