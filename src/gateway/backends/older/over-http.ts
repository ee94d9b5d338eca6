import { clip, isObject } from '../../../protocol/json.js'
import type { BackendHost } from '../backend.js'
import { HttpCalls, knock, lostByStatus } from '../foreign/http-calls.js'
import { Lost, Reported, type Job, type Result, type Service } from '../foreign/service.js'
import { pastJsonLimits, tryJson } from '../json-replies.js'
import { Exchange } from './exchange.js'
import type { Ending, Form } from './form.js'

/** How long an agent has to finish its reply, once its last callback has overtaken it. */
const LINGER_MS = 5_000

interface Address {
  url: string
  headers?: Record<string, string>
}

/** An older agent at a URL: one POST for each attempt. */
export class OlderHttp implements Service {
  readonly callsBack: boolean
  readonly #form: Form
  readonly #address: Address
  readonly #calls: HttpCalls

  constructor(form: Form, { url, headers }: Address, host: BackendHost) {
    this.callsBack = form.callsBack
    this.#form = form
    this.#address = { url, headers }
    this.#calls = new HttpCalls(host.maxMessageBytes)
  }

  describe(): Promise<void> {
    return knock(this.#address.url)
  }

  perform(job: Job): Promise<Result> {
    const call = new AbortController()
    let open = true
    const exchange = new Exchange(job, (working) => {
      if (open) setTimeout(() => call.abort(), working ? 0 : LINGER_MS).unref()
    })
    this.#post(job, call.signal)
      .finally(() => (open = false))
      .then(
        (ending) => ending && exchange.end(ending),
        (error: Error) => exchange.end(error),
      )
    return exchange.result
  }

  close(): Promise<void> {
    return this.#calls.close()
  }

  /** Gives nothing if the agent will call back. */
  async #post(job: Job, signal: AbortSignal): Promise<Ending | undefined> {
    const reply = await this.#calls.send(
      { signal, started: () => job.started() },
      { ...this.#address, json: this.#form.request(job.request) },
    )
    const text = await this.#calls.text(reply)
    if (reply.statusCode === 202 && this.callsBack) return undefined
    const body = tryJson(text)
    const ending = isObject(body) ? this.#form.reply(body) : undefined
    // Many agents give their own failure an HTTP status to match.
    if (ending instanceof Reported) return ending
    if (reply.statusCode >= 300) return lostByStatus(reply, text)
    const what = `sent a reply that is not ${this.#form.replyName}`
    return (
      ending ?? new Lost(pastJsonLimits(text) ?? { how: 'garbled', what, cause: clip(text, 4_000) })
    )
  }
}
