import { createHash } from 'node:crypto'

const sha256 = (parts: unknown[]) => createHash('sha256').update(JSON.stringify(parts))

/** A short name for some content. Stored logs hold these, so it can never change. */
export const digest = (parts: unknown[], length = 22): string =>
  sha256(parts).digest('base64url').slice(0, length)

/** A step's idempotency key: a UUID of version 8. */
export function stepKey(key_seed: string, name: string): string {
  const bytes = sha256([key_seed, name]).digest()
  bytes[6] = (bytes[6]! & 0x0f) | 0x80
  bytes[8] = (bytes[8]! & 0x3f) | 0x80
  return bytes.toString('hex', 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}
