/** How Paperclip introduces itself to OpenClaw, and what a refusal means. */
import { createHash, createHmac, createPrivateKey, createPublicKey, sign } from 'node:crypto'
import type { JsonObject } from '../../../protocol/messages.js'
import { Lost } from '../foreign/service.js'

const PROTOCOL = 4
const ROLE = 'operator'
const SCOPES = ['operator.read', 'operator.write']
/** OpenClaw accepts only client ids and modes from its own list. */
const CLIENT = { id: 'gateway-client', mode: 'backend', platform: 'node', version: '1' }
/** What precedes the 32-byte seed in a PKCS #8 Ed25519 key. */
const KEY_HEADER = Buffer.from('302e020100300506032b657004220420', 'hex')

export interface Fault {
  code?: string
  message?: string
  details?: { code?: string }
}

export interface Challenge {
  nonce: string
  ts: number
}

/**
 * Only the device that began a turn, or an admin, may abort it from a later connection. The device's
 * key is derived from the token, so it is the same on every node and after a restart.
 */
export function connectParams(token: string, { nonce, ts }: Challenge): JsonObject {
  const seed = createHmac('sha256', token).update('paperclip device key').digest()
  const der = Buffer.concat([KEY_HEADER, seed])
  const key = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' })
  const publicKey = createPublicKey(key).export({ format: 'jwk' }).x!
  const id = createHash('sha256').update(publicKey, 'base64url').digest('hex')
  const who = `${id}|${CLIENT.id}|${CLIENT.mode}|${ROLE}|${SCOPES.join(',')}`
  // The last field, a device family, is empty.
  const claim = `v3|${who}|${ts}|${token}|${nonce}|${CLIENT.platform}|`
  const signature = sign(null, Buffer.from(claim), key).toString('base64url')
  return {
    minProtocol: PROTOCOL,
    maxProtocol: PROTOCOL,
    client: { ...CLIENT, displayName: 'Paperclip' },
    role: ROLE,
    scopes: SCOPES,
    caps: ['tool-events'],
    auth: { token },
    device: { id, publicKey, signature, signedAt: ts, nonce },
  }
}

export const WRONG_TOKEN =
  "refused its token. Set the agent's `token` to OpenClaw's gateway.auth.token"

const REFUSALS: [RegExp, string][] = [
  [/RATE_LIMITED/, "is locked after too many wrong tokens. Check the agent's `token`, and wait"],
  [/PAIRING/, 'has not yet approved this gateway. Run `openclaw devices approve` on its host'],
  [/^AUTH_/, WRONG_TOKEN],
  [/PROTOCOL/, `does not speak version ${PROTOCOL} of OpenClaw's protocol`],
]

export function refusalOf(fault: Fault = {}): Lost {
  const cause = JSON.stringify(fault)
  if (fault.code === 'UNAVAILABLE') return new Lost({ how: 'unsent', what: 'is not ready', cause })
  const known = REFUSALS.find(([pattern]) => pattern.test(fault.details?.code ?? ''))
  return new Lost({ how: 'refused', what: known?.[1] ?? 'refused the connection', cause })
}
