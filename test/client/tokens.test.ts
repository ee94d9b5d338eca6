import { SignJWT } from 'jose'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { createClient, type ClientOptions } from '../../src/client/index.js'
import { startPair } from '../support/gateway.js'
import { echoOrHold } from '../support/raw-agent.js'
import { PLACES } from './rig.js'

const secret = 'a secret that is long enough for HS256'
const sign = (seconds: number) =>
  new SignJWT({ sub: 'ada', exp: Math.floor(Date.now() / 1000) + seconds })
    .setProtectedHeader({ alg: 'HS256' })
    .sign(new TextEncoder().encode(secret))
const DENIED = { code: 'unauthorized', kind: 'permission' }

describe.each(PLACES)('in %s', (place) => {
  async function setUp() {
    const auth = { jwt: { secret }, cookie: 'login' }
    const { agent, gateway } = await startPair(echoOrHold, { auth })
    if (place === 'a page') vi.stubGlobal('location', new URL(gateway.url))
    onTestFinished(() => void vi.unstubAllGlobals())
    return {
      agent,
      client: (options: ClientOptions) => createClient({ url: gateway.url, ...options }),
    }
  }

  it('goes on with no gap when the token expires in mid-stream', async () => {
    const { agent, client } = await setUp()
    let current: string | undefined
    let renew: (() => void) | undefined
    const run = client({
      async token({ refused }) {
        if (!refused) return (current ??= await sign(3))
        await new Promise<void>((resolve) => (renew = resolve))
        return (current = await sign(600))
      },
    }).start('worker', 'work', { hold: true })
    const attempt = await agent.attempt()
    attempt.emit('delta', { text: 'before, ' })
    await expect.poll(() => renew).toBeDefined()
    attempt.emit('delta', { text: 'between, ' })
    renew!()
    await expect.poll(() => run.state.text).toBe('before, between, ')
    attempt.emit('delta', { text: 'after' }).complete()
    await run.result
    expect(run.state.text).toBe('before, between, after')
    expect(run.state.events.map(({ seq }) => seq)).toEqual([1, 2, 3, 4, 5])
    expect(agent.attempts).toHaveLength(1)
  })

  it('fails for permission when an expired token is never renewed, and resumes after a sign-in', async () => {
    const { agent, client } = await setUp()
    let current = await sign(3)
    const token = vi.fn<(hint: { refused: boolean }) => string>(() => current)
    const signedIn = client({ token })
    const run = signedIn.start('worker', 'work', { hold: true })
    await expect(run.result).rejects.toMatchObject(DENIED)
    expect(token.mock.calls.filter(([{ refused }]) => refused)).toHaveLength(1)
    await expect(run.cancel()).rejects.toMatchObject(DENIED)

    current = await sign(600)
    agent.attempts[0]!.complete('done')
    expect(await signedIn.run(run.id).result).toMatchObject({ data: 'done' })
  })

  it('renews once for requests that are refused together', async () => {
    const { client } = await setUp()
    const [old, fresh] = [await sign(-60), await sign(600)]
    let renewals = 0
    const { runs } = client({ token: ({ refused }) => (refused ? (renewals++, fresh) : old) })
    expect(await Promise.all([runs(), runs(), runs()])).toHaveLength(3)
    expect(renewals).toBe(1)
  })

  it('takes a string or a cookie, and names what is wrong with a token', async () => {
    const { client } = await setUp()
    const token = await sign(600)
    const call = (options: ClientOptions) => client(options).call('worker', 'work', { n: 1 })
    expect(await call({ token: `${token}\r\n` })).toMatchObject({ data: { n: 1 } })
    // Node has no cookie jar, so this stands in for a browser's.
    const withJar: ClientOptions['fetch'] = (url, init) => {
      const cookie = init.credentials === 'include' ? `login=${token}` : ''
      return fetch(url, { ...init, headers: { ...(init.headers as object), cookie } })
    }
    expect(await call({ fetch: withJar, credentials: 'include' })).toMatchObject({ data: { n: 1 } })
    await expect(call({ fetch: withJar })).rejects.toMatchObject(DENIED)
    await expect(call({ token: await sign(-60) })).rejects.toMatchObject(DENIED)
    await expect(call({ token: `Bearer ${token}` })).rejects.toThrow('Give the token alone')
  })

  it('rides out a callback that is offline, but not one that is signed out', async () => {
    const { client } = await setUp()
    const token = vi.fn(() => sign(600)).mockRejectedValueOnce(new TypeError('Failed to fetch'))
    expect(await client({ token }).runs()).toMatchObject({ runs: [] })
    token.mockRejectedValueOnce(new Error('Login required'))
    await expect(client({ token }).runs()).rejects.toMatchObject({
      ...DENIED,
      message: 'The token callback failed: Login required',
    })
  })
})
