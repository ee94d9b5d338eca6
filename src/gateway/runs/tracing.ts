import { randomUUID } from 'node:crypto'

const TRACEPARENT = /^00-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-([0-9a-f]{2})$/

// randomUUID draws on a pool of entropy, which makes it several times quicker than randomBytes.
const randomHex = (): string => randomUUID().replaceAll('-', '')

/** A W3C `traceparent` in the caller's trace, or in a new one. */
export function continueTrace(traceparent: string | undefined): string {
  const [, traceId = randomHex(), flags = '01'] = TRACEPARENT.exec(traceparent ?? '') ?? []
  return `00-${traceId}-${randomHex().slice(16)}-${flags}`
}
