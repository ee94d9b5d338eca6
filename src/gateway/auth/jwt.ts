import {
  createRemoteJWKSet,
  customFetch,
  errors,
  jwtVerify,
  type JWTPayload,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
} from 'jose'
import { messageOf, PaperclipError, refusal } from '../../protocol/failures.js'
import type { JwtSettings } from '../config/auth-settings.js'
import type { OutgoingHttp } from '../outgoing-http/index.js'
import { readClaim } from './claim-names.js'
import { expired } from './claims.js'

const sized = (...families: string[]): string[] =>
  families.flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`))

const SECRET_ALGORITHMS = sized('HS')
const PUBLIC_KEY_ALGORITHMS = [...sized('RS', 'PS', 'ES'), 'EdDSA', 'Ed25519']

/** A token that has passed is not verified again for this long. */
const REMEMBER_MS = 60_000
const MAX_REMEMBERED = 4096
/** Tokens that name an unknown key make the gateway fetch the keys at most this often. */
const REFETCH_MS = 1_000
const MAX_KEYS_BYTES = 1024 * 1024
/** How far the issuer's clock may be ahead. `exp` is checked again later, with no allowance. */
const CLOCK_TOLERANCE_S = 10

/** Gives a token's claims, or throws the refusal. Its user must check `exp`: they may be remembered. */
export function jwtVerifier(
  settings: JwtSettings,
  http: OutgoingHttp,
): (token: string) => Promise<JWTPayload> {
  const { secret, jwks_url, issuer } = settings
  const bytes = new TextEncoder().encode(secret)
  const keys = jwks_url ? remoteKeys(jwks_url, http) : () => bytes
  const algorithms = jwks_url ? PUBLIC_KEY_ALGORITHMS : SECRET_ALGORITHMS
  const options = {
    algorithms,
    issuer,
    requiredClaims: ['sub', 'exp'],
    clockTolerance: CLOCK_TOLERANCE_S,
  }
  const remembered = new Map<string, { claims: JWTPayload; until: number }>()

  return async (token) => {
    const known = remembered.get(token)
    if (known && known.until > Date.now()) return known.claims
    remembered.delete(token)
    const claims = await verify(token, keys, options).catch((error: unknown) => {
      throw toRefusal(error, algorithms)
    })
    checkAudience(claims, settings)
    if (remembered.size >= MAX_REMEMBERED) remembered.delete(remembered.keys().next().value!)
    remembered.set(token, { claims, until: Date.now() + REMEMBER_MS })
    return claims
  }
}

function checkAudience(
  claims: JWTPayload,
  { audience, audience_claim = 'aud' }: JwtSettings,
): void {
  const found = readClaim(claims, audience_claim)
  if (audience === undefined || [found].flat().includes(audience)) return
  throw refused(claimFault(audience_claim, found === undefined))
}

async function verify(
  token: string,
  keys: JWTVerifyGetKey,
  options: JWTVerifyOptions,
): Promise<JWTPayload> {
  try {
    return (await jwtVerify(token, keys, options)).payload
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error
    // The token names no key, and several could have signed it.
    for await (const key of error) {
      try {
        return (await jwtVerify(token, key, options)).payload
      } catch (next) {
        if (!(next instanceof errors.JWSSignatureVerificationFailed)) throw next
      }
    }
    throw new errors.JWSSignatureVerificationFailed()
  }
}

/** An outage is not the token's fault: a 401 would sign every user out. */
function remoteKeys(url: string, http: OutgoingHttp): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(new URL(url), {
    cooldownDuration: REFETCH_MS,
    [customFetch]: http.fetcher(MAX_KEYS_BYTES),
  })
  return (header, token) =>
    keys(header, token).catch((error: Error) => {
      if (error instanceof errors.JWKSNoMatchingKey) throw error
      if (error instanceof errors.JWKSMultipleMatchingKeys) throw error
      throw refusal('overloaded', 'The keys that check tokens cannot be read. Try again shortly.', {
        cause: `auth.jwt.jwks_url: ${messageOf(error.cause ?? error)}`,
      })
    })
}

function toRefusal(error: unknown, algorithms: string[]): Error {
  if (error instanceof PaperclipError) return error
  if (error instanceof errors.JWTExpired) return expired()
  const why =
    error instanceof errors.JWTClaimValidationFailed
      ? claimFault(error.claim, error.reason === 'missing')
      : error instanceof errors.JOSEAlgNotAllowed
        ? `its algorithm must be one of ${algorithms.join(', ')}`
        : 'it is not a JWT signed with a key that the gateway trusts'
  return refused(why, messageOf(error))
}

const claimFault = (claim: string, isMissing: boolean): string =>
  `its "${claim}" is ${isMissing ? 'missing' : 'not accepted here'}`

const refused = (why: string, cause = why): Error =>
  refusal('unauthorized', `The token is refused: ${why}.`, { cause })
