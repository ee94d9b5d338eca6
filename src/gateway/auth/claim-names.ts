/** The settings name a claim as it is spelt, or by a JSON Pointer if they begin with "/". */
import { isObject, own } from '../../protocol/json.js'
import { keysOf } from '../config/source.js'

const pathOf = (name: string): string[] => (name.startsWith('/') ? keysOf(name) : [name])

export const readClaim = (claims: unknown, name: string): unknown =>
  pathOf(name).reduce(
    (holder, key) =>
      isObject(holder) || Array.isArray(holder)
        ? own(holder as Record<string, unknown>, key)
        : undefined,
    claims,
  )

export function writeClaim(claims: Record<string, unknown>, name: string, value: unknown): void {
  const path = pathOf(name)
  const last = path.pop()!
  let holder = claims
  for (const key of path) holder = (holder[key] = own(holder, key) ?? {}) as typeof claims
  holder[last] = value
}
