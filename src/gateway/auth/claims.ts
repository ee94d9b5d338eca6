/** From what a login says of a user to the Caller that the run service judges. */
import { refusal } from '../../protocol/failures.js'
import { isObject } from '../../protocol/json.js'
import type { Caller } from '../runs/caller.js'
import { readClaim } from './claim-names.js'

export const ADMIN_SCOPE = 'paperclip:admin'

/** How long a stream lasts on a login that states no expiry, before it must be shown again. */
export const RECHECK_MS = 5 * 60_000

/** A store would cut or replace these characters, and so take two users for one. */
export const USER = /^[^\0\p{Surrogate}]{1,1024}$/u

/** What a login says of a user. */
export interface Claims {
  /** The user. */
  sub: string
  /** When the login ends, in seconds since 1970. Without it, streams end after five minutes. */
  exp?: number
  /** A list, or names with spaces between. */
  scope?: string | readonly string[]
  [claim: string]: unknown
}

export const expired = (): Error => refusal('unauthorized', 'The token has expired. Get a new one.')

export const signedOut = (cause?: string): Error =>
  refusal('unauthorized', 'You are not signed in. Sign in first.', { cause })

interface ClaimNames {
  /** The claims that agents are told. */
  shared: readonly string[]
  scope?: string
  tenant?: string
}

export function callerOf(claims: unknown, names: ClaimNames): Caller {
  if (!isObject(claims)) throw signedOut()
  const { sub, exp } = claims
  if (typeof sub !== 'string' || !USER.test(sub)) {
    const message = 'The login names no user: its "sub" must be text of 1 to 1024 characters.'
    throw refusal('unauthorized', message)
  }
  if (exp != null && typeof exp !== 'number') {
    throw refusal('unauthorized', 'The login\'s "exp" must be a number of seconds since 1970.')
  }
  const expires_at = exp == null ? Date.now() + RECHECK_MS : exp * 1000
  if (!(expires_at > Date.now())) throw expired()

  const scope = readClaim(claims, names.scope ?? 'scope')
  const listed: unknown[] =
    typeof scope === 'string' ? scope.split(' ') : Array.isArray(scope) ? scope : []
  const scopes = listed.filter((name): name is string => typeof name === 'string' && name !== '')
  return {
    user: sub,
    tenant: names.tenant === undefined ? undefined : tenantIn(claims, names.tenant),
    scopes,
    admin: scopes.includes(ADMIN_SCOPE),
    claims: Object.fromEntries(
      Object.entries(claims).filter(([name]) => names.shared.includes(name)),
    ),
    expires_at,
  }
}

/** A user with no tenant counts alone. A larger number would be rounded, and two tenants taken for one. */
function tenantIn(claims: unknown, name: string): string | undefined {
  const value = readClaim(claims, name)
  if (value == null || value === '') return undefined
  if (Number.isSafeInteger(value)) return (value as number).toString()
  if (typeof value === 'string' && USER.test(value)) return value
  const message = `The login's "${name}" must be text of at most 1024 characters, or a whole number below 2^53. Mend the login, or auth.tenant_claim.`
  throw refusal('unauthorized', message)
}
