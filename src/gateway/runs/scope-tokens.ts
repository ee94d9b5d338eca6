import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto'
import { decodeJwt } from 'jose'

const LIFETIME_S = 15 * 60

export interface Scope {
  paperclip_id: string
  user_id: string
  agent_id: string
  action: string
  attempt: number
  /** When the run was created. By this an agent tells it from a deleted run that had its id. */
  created_at?: number
}

const encode = (text: string): string => Buffer.from(text).toString('base64url')
const HEADER = encode('{"alg":"HS256","typ":"JWT"}')

/** How every scope token begins: its first claim is the id, and 18 bytes encode with no overlap. */
const PREFIX = `${HEADER}.${encode('{"paperclip_id":"p')}`
const ANY_TOKEN = new RegExp(`${PREFIX.replace('.', '\\.')}[\\w-]*(\\.[\\w-]*)?`, 'g')

/** Agents echo and log their context. This keeps the token in it out of journals and logs. */
export function redactScopeTokens(text: string): string {
  return text.includes(PREFIX) ? text.replace(ANY_TOKEN, '[scope token]') : text
}

/** What a token claims, unverified, if it has the form of a scope token. A user's has a `sub`. */
export function readScope(token: string): Scope | undefined {
  try {
    const claims = decodeJwt<Scope>(token)
    return claims.sub === undefined && typeof claims.paperclip_id === 'string' ? claims : undefined
  } catch {
    return undefined
  }
}

const signature = (body: string, secret: string): string =>
  createHmac('sha256', secret).update(body).digest('base64url')

export class ScopeTokens {
  readonly #key: string

  private constructor(key: string) {
    this.#key = key
  }

  /** The key lives in the store, so that a token outlasts the gateway that signed it. */
  static async open(values: {
    set(key: string, value: string, existing: 'keep'): Promise<string>
  }): Promise<ScopeTokens> {
    const fresh = randomBytes(32).toString('base64url')
    return new ScopeTokens(await values.set('scope_key', fresh, 'keep'))
  }

  // Every run signs one, and WebCrypto would send each through the thread pool.
  sign({ paperclip_id, ...scope }: Scope, secret = this.#key): string {
    const iat = Math.floor(Date.now() / 1000)
    const claims = JSON.stringify({ paperclip_id, ...scope, iat, exp: iat + LIFETIME_S })
    const body = `${HEADER}.${encode(claims)}`
    return `${body}.${signature(body, secret)}`
  }

  /** Checks the signature alone: a token holds for as long as its attempt, whatever its `exp`. */
  signed(token: string, secret = this.#key): boolean {
    const dot = token.lastIndexOf('.')
    const given = Buffer.from(token.slice(dot + 1))
    const expected = Buffer.from(signature(token.slice(0, dot), secret))
    return given.length === expected.length && timingSafeEqual(given, expected)
  }
}
