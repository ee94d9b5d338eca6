/** The set-up that writes the stores, and that opens them again. */
import { SignJWT } from 'jose'
import { caller } from '../support/caller.js'
import { contractWith, resumableContract } from '../support/raw-agent.js'

const SECRET = 'a secret for the stores in test/compat'

export const contracts = {
  worker: resumableContract({ events: { page: { type: 'object', required: ['number'] } } }),
  helper: {
    ...contractWith({ idempotent: true, input: { properties: { n: { type: 'number' } } } }),
    agent_id: 'helper',
  },
}

export const configFor = (store: object, worker: object, helper: object) => ({
  store,
  auth: { jwt: { secret: SECRET } },
  paperclip: { timeout_ms: 3_600_000 },
  agents: {
    worker: { ...worker, may_call: ['helper'] },
    helper: { ...helper, max_concurrent: 1, fallback: ['cache'], retry: { base_delay_ms: 1 } },
  },
})

export async function signIn(url: string, user: string, scope?: string) {
  const token = new SignJWT({ sub: user, scope }).setProtectedHeader({ alg: 'HS256' })
  return caller(url, await token.setExpirationTime('1h').sign(new TextEncoder().encode(SECRET)))
}
