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

export const durableContract = resumableContract({ durable: true })

export const configFor = (store: object, worker: object, helper: object) => ({
  store,
  auth: { jwt: { secret: SECRET } },
  paperclip: { timeout_ms: 3_600_000 },
  agents: {
    worker: { ...worker, may_call: ['helper'] },
    helper: { ...helper, max_concurrent: 1, fallback: ['cache'], retry: { base_delay_ms: 1 } },
  },
})

export const turn = (conversation_id: string, content: string, meta?: object) => ({
  input: { messages: [{ role: 'user', content }] },
  meta: { conversation_id, ...meta },
})

function tokenFor(user: string, scope?: string): Promise<string> {
  const token = new SignJWT({ sub: user, scope }).setProtectedHeader({ alg: 'HS256' })
  return token.setExpirationTime('1h').sign(new TextEncoder().encode(SECRET))
}

export const signIn = async (url: string, user: string, scope?: string) =>
  caller(url, await tokenFor(user, scope))

export async function parkedCount(url: string): Promise<number> {
  const authorization = `Bearer ${await tokenFor('root', 'paperclip:admin')}`
  const text = await (await fetch(`${url}/metrics`, { headers: { authorization } })).text()
  return Number(/^paperclip_parked_runs (.+)$/m.exec(text)![1])
}
