import { pipeline, type Duplex } from 'node:stream'
import type { Dispatcher } from 'undici'
import { decodersFor, UnreadableReply, type ReplyHeaders } from './body.js'

/** Hears how a request goes. After `onEnd`, `onError` or an abort it hears no more. */
export interface Receiver {
  /** The request is about to be written. An error before this means that no byte has left. */
  onSending(): void
  onHead(status: number, headers: ReplyHeaders): void
  /** Decompressed, and in UTF-8. Returning false stops the flow until `resume`. */
  onData(chunk: Buffer): boolean | void
  onEnd(): void
  onError(error: Error): void
}

type Controller = Dispatcher.DispatchController

/** One request and its reply. A body that needs no decoding passes through no stream. */
export class Transfer implements Dispatcher.DispatchHandler {
  #receiver?: Receiver
  #controller?: Controller
  #decoding?: { input: Duplex; output: Duplex }
  /** A break, which waits until what came before it has been decoded. */
  #break?: Error

  constructor(receiver: Receiver) {
    this.#receiver = receiver
  }

  abort(): void {
    this.#receiver = undefined
    this.#decoding?.input.destroy()
    this.#decoding?.output.destroy()
    this.#controller?.abort(new Error('The request is given up.'))
  }

  resume(): void {
    ;(this.#decoding?.output ?? this.#controller)?.resume()
  }

  onRequestStart(controller: Controller): void {
    this.#controller = controller
    if (this.#receiver) this.#receiver.onSending()
    else this.abort()
  }

  onResponseStart(_controller: Controller, status: number, headers: ReplyHeaders): void {
    if (status < 200) return
    this.#receiver?.onHead(status, headers)
    try {
      const decoders = decodersFor(headers)
      if (decoders.length > 0) this.#decodeWith(decoders)
    } catch (error) {
      this.#fail(error as Error)
    }
  }

  onResponseData(controller: Controller, chunk: Buffer): void {
    const wantsMore = this.#decoding?.input.write(chunk) ?? this.#receiver?.onData(chunk)
    if (wantsMore === false) controller.pause()
  }

  onResponseEnd(): void {
    this.#controller = undefined
    if (this.#decoding) this.#decoding.input.end()
    else this.#finish()
  }

  onResponseError(_controller: unknown, error: Error): void {
    this.#break = error
    this.onResponseEnd()
  }

  #decodeWith(decoders: Duplex[]): void {
    const [input, output] = [decoders[0]!, decoders.at(-1)!]
    this.#decoding = { input, output }
    if (input !== output) pipeline(decoders, () => {})
    input.on('drain', () => this.#controller?.resume())
    output
      .on('data', (chunk: Buffer) => this.#receiver?.onData(chunk) === false && output.pause())
      .on('end', () => this.#finish())
      .on('error', (cause) => {
        const what = 'sent a reply that does not fit its Content-Encoding or charset'
        this.#fail(this.#break ?? new UnreadableReply(what, { cause }))
      })
  }

  #finish(): void {
    const receiver = this.#receiver
    this.#receiver = undefined
    if (this.#break) receiver?.onError(this.#break)
    else receiver?.onEnd()
  }

  #fail(error: Error): void {
    const receiver = this.#receiver
    this.abort()
    receiver?.onError(error)
  }
}
