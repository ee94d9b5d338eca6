/** A model's reply as a step stores it: the provider's own parts, with their signatures and metadata. */
import type { StreamPart } from './sdk.js'

export class Recording {
  readonly #parts: StreamPart[] = []
  readonly #callIds = new Set<unknown>()

  static parse(json: string): StreamPart[] {
    return (JSON.parse(json) as StreamPart[]).map((part) =>
      typeof part.timestamp === 'string' ? { ...part, timestamp: new Date(part.timestamp) } : part,
    )
  }

  /** Gives the part as it is to be passed on. */
  add(given: StreamPart): StreamPart {
    const part = given.type === 'tool-call' ? this.#withOwnId(given) : given
    const last = this.#parts.at(-1)
    if (last && continues(last, part)) last.delta = `${last.delta as string}${part.delta as string}`
    else this.#parts.push({ ...part })
    return part
  }

  /** As text, so that no number or depth in a provider's metadata can fail the step. */
  toString(): string {
    return JSON.stringify(this.#parts, function (this: Record<string, unknown>, key, value) {
      const raw = this[key]
      return raw instanceof Uint8Array ? Buffer.from(raw).toString('base64') : (value as unknown)
    })
  }

  /** Some models give one id, or none, to all the calls of a reply. */
  #withOwnId(call: StreamPart): StreamPart {
    const base = (call.toolCallId as string) || 'call'
    let toolCallId = base
    for (let n = 2; this.#callIds.has(toolCallId); n++) toolCallId = `${base}_${n}`
    this.#callIds.add(toolCallId)
    return { ...call, toolCallId }
  }
}

const continues = (last: StreamPart, next: StreamPart): boolean =>
  next.type.endsWith('-delta') &&
  last.type === next.type &&
  last.id === next.id &&
  next.providerMetadata === undefined
