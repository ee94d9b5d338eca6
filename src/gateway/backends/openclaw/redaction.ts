/** A tool or the model may come across OpenClaw's token and repeat it. */
import { isObject } from '../../../protocol/json.js'

const MARK = '[redacted]'

export function redacted<Value>(value: Value, token: string): Value {
  const hide = (text: string) => text.replaceAll(token, MARK)
  const visit = (item: unknown): unknown => {
    if (typeof item === 'string') return hide(item)
    if (Array.isArray(item)) return item.map(visit)
    if (!isObject(item)) return item
    return Object.fromEntries(Object.entries(item).map(([key, inner]) => [hide(key), visit(inner)]))
  }
  return visit(value) as Value
}

/** Redacts text that comes in pieces, by holding back an end that could be the token's start. */
export class RedactedStream {
  #held = ''

  constructor(readonly token: string) {}

  push(piece: string): string {
    const text = redacted(this.#held + piece, this.token)
    let cut = Math.max(0, text.length - this.token.length + 1)
    while (!this.token.startsWith(text.slice(cut))) cut++
    this.#held = text.slice(cut)
    return text.slice(0, cut)
  }

  end(): string {
    const rest = this.#held
    this.#held = ''
    return rest
  }
}
