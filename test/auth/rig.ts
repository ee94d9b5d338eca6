import { SignJWT } from 'jose'
import { expect } from 'vitest'
import { envelope, type caller } from '../support/caller.js'
import { startPair, type Setup } from '../support/gateway.js'
import { echoOrHold, type Attempt, type rawAgent, type Script } from '../support/raw-agent.js'

export const SECRET = 'a-secret-of-more-than-thirty-two-bytes'
export const jwt = { secret: SECRET }

export const inSeconds = (seconds: number) => Math.floor(Date.now() / 1000) + seconds

/** A token for `ada` that lasts an hour, unless `claims` says otherwise. */
export const sign = (claims: object = {}, secret = SECRET) =>
  new SignJWT({ sub: 'ada', exp: inSeconds(3600), ...claims })
    .setProtectedHeader({ alg: 'HS256' })
    .sign(Buffer.from(secret))

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` })

export const login = async (claims?: object) => bearer(await sign(claims))

export const asAgent = ({ request }: Attempt) => bearer(request.context.scope_token)

export const answer = (paperclip_id: string) =>
  envelope('answer', { paperclip_id, question_id: 'q', value: true })

/** The usual pair, with users who sign in by a secret. */
export const startSecured = (setup: Setup = {}, script: Script = echoOrHold) =>
  startPair(script, { auth: { jwt }, ...setup })

interface Pair {
  agent: Awaited<ReturnType<typeof rawAgent>>
  gateway: ReturnType<typeof caller>
}

/** Starts a run that the worker holds open. */
export async function held({ agent, gateway }: Pair, headers: object, fields: object = {}) {
  const reply = await gateway.call(
    { input: { hold: true }, ...fields },
    { ...headers, prefer: 'respond-async' },
  )
  expect(reply.status, reply.text).toBe(202)
  const id: string = reply.body.payload.paperclip_id
  const find = () => agent.attempts.find(({ request }) => request.paperclip_id === id)
  await expect.poll(find).toBeDefined()
  return { id, attempt: find()! }
}
