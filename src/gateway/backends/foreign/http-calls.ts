/** HTTP for services: it tells a request that never left from one that was lost. */
import { messageOf } from '../../../protocol/failures.js'
import { parseJson } from '../../../protocol/parse-json.js'
import {
  OutgoingHttp,
  readText,
  UnreadableReply,
  type OutgoingRequest,
  type Reply,
} from '../../outgoing-http/index.js'
import { closureByError, closureByStatus } from '../http-closures.js'
import { notJson, pastJsonLimits } from '../json-replies.js'
import { Lost, toLost, type Job } from './service.js'

export { knock, type Reply } from '../../outgoing-http/index.js'

export interface HttpCall extends OutgoingRequest {
  /** POST by default. */
  method?: string
  /** Sent as the body, in place of `body`. */
  json?: unknown
}

/** What a request needs of the job that it is made for. */
export type Caller = Pick<Job, 'signal'> & Partial<Pick<Job, 'started' | 'resumed'>>

/** Has no timeout of its own once connected: the run's applies. Fails with a `Lost`. */
export class HttpCalls {
  readonly #http = new OutgoingHttp()
  readonly #maxBytes: number

  constructor(maxMessageBytes: number) {
    this.#maxBytes = maxMessageBytes
  }

  /**
   * Resolves with a reply of any status. Tells the job that it has started as the request leaves,
   * and reads no more of the body while the job is paused.
   */
  async send(job: Caller, { url, method = 'POST', headers, body, json }: HttpCall): Promise<Reply> {
    let sent = false
    try {
      const reply = await this.#http.request({
        url,
        method,
        headers: json === undefined ? headers : { 'content-type': 'application/json', ...headers },
        body: json === undefined ? body : JSON.stringify(json),
        signal: job.signal,
        onSending() {
          sent = true
          job.started?.()
        },
      })
      return job.resumed ? { ...reply, body: pausable(reply.body, job) } : reply
    } catch (error) {
      throw new Lost(closureByError(error, sent))
    }
  }

  /** The whole body, up to the limit of one message. */
  text(reply: Reply): Promise<string> {
    return readText(reply, this.#maxBytes).catch((error: unknown) => {
      // The status says what has happened, even if the page that explains it cannot be read.
      if (reply.statusCode >= 300 && error instanceof UnreadableReply) return messageOf(error)
      throw toLost(error)
    })
  }

  close(): Promise<void> {
    return this.#http.close()
  }
}

async function* pausable(body: Reply['body'], job: Caller): AsyncGenerator<Buffer> {
  for await (const chunk of body) {
    yield chunk
    await job.resumed?.()
  }
}

export function parseReply(text: string): unknown {
  try {
    return parseJson(text)
  } catch {
    throw new Lost(notJson(text, 'reply'))
  }
}

/** Gives back text that an SDK may parse without harm. */
export function withinJsonLimits(text: string): string {
  const closure = pastJsonLimits(text)
  if (closure) throw new Lost(closure)
  return text
}

/** For a status other than 2xx. `busy` lists those that say "nothing ran; come back later". */
export const lostByStatus = (reply: Reply, text: string, busy?: number[]): Lost =>
  new Lost(closureByStatus(reply, text, busy))
