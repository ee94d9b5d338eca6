import { SignJWT, UnsecuredJWT } from 'jose'
import { expect, it } from 'vitest'
import { runAction } from '../../src/testing/index.js'
import { fixture } from './fixture.js'
import { open, post, run, standalone } from './http.js'
import { cancelOf, message, outline, request } from './wire.js'

const scope_secret = 'a secret that is long enough for HS256'
const claimsOf = ({ payload: { agent_id, action, paperclip_id, attempt } }) => {
  const exp = Math.floor(Date.now() / 1000) + 900
  return { user_id: 'ada', agent_id, action, paperclip_id, attempt, exp }
}
const sign = (claims, secret = scope_secret, alg = 'HS256') =>
  new SignJWT(claims).setProtectedHeader({ alg }).sign(Buffer.from(secret))
const carrying = (sent, scope_token, fields = {}) =>
  message('request', { ...sent.payload, context: { scope_token }, ...fields })

it.each([
  ['no token', () => undefined],
  ['text that is no token', () => 'é'.repeat(43)],
  ['another secret', (claims) => sign(claims, `not ${scope_secret}`)],
  ['another algorithm', (claims) => sign(claims, scope_secret, 'HS512')],
  ['alg none', (claims) => new UnsecuredJWT(claims).encode()],
  ['an expired token', (claims) => sign({ ...claims, exp: claims.exp - 901 })],
  ['no exp', (claims) => sign({ ...claims, exp: undefined })],
  ['another agent', (claims) => sign({ ...claims, agent_id: 'other' })],
  ['another action', (claims) => sign({ ...claims, action: 'spell' })],
  ['another run', (claims) => sign({ ...claims, paperclip_id: 'pc-other' })],
  ['another attempt', (claims) => sign({ ...claims, attempt: 2 })],
])('refuses every message with %s, and is not disturbed by it', async (_name, forge) => {
  const { agent, seen } = fixture({ scope_secret })
  const url = await standalone(agent)
  const sent = request('wait')
  const [bad, good] = [await forge(claimsOf(sent)), await sign(claimsOf(sent))]
  const refusal = [{ payload: { status: 'rejected', failure: { code: 'unauthorized' } } }]

  const refused = await run(url, carrying(sent, bad))
  expect(refused).toMatchObject(refusal)
  expect(JSON.stringify(refused)).not.toContain(String(bad))
  const stream = await open(url, carrying(sent, good))
  expect(await run(url, carrying(sent, bad, { resume_after: 99, epoch: 1 }))).toMatchObject(refusal)
  const cancel = cancelOf(sent, { scope_token: bad })
  for (const type of ['cancel', 'answer']) {
    expect((await post(url, { ...cancel, type })).status).toBe(401)
  }
  expect(seen).toEqual({ calls: 1, aborts: [] })

  expect((await post(url, cancelOf(sent, { scope_token: good }))).status).toBe(204)
  expect(outline(await stream.done).at(-1)).toBe('failed')
  expect((await run(url, carrying(sent, good)))[0].payload.failure.code).toBe('conflict')
})

it('needs no token to be described or tested', async () => {
  const { agent } = fixture({ scope_secret })
  expect((await post(await standalone(agent), message('describe'))).status).toBe(200)
  expect((await runAction(agent, 'spell', { word: 'ab' })).response.data).toEqual({ letters: 2 })
})

it.each([undefined, ''])('takes a secret of %j for a mistake', (scope_secret) => {
  expect(() => fixture({ scope_secret })).toThrow('scope_secret is empty')
})
