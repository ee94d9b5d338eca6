import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { describe, expect, it } from 'vitest'
import { request } from '../support/caller.js'
import { reservePort, serve } from '../support/servers.js'
import { bearer, inSeconds, jwt, login, sign, startSecured } from './rig.js'

describe('a token', () => {
  it.each([
    [{ sub: undefined }, '"sub" is missing'],
    [{ sub: '' }, 'names no user'],
    [{ sub: 7 }, 'names no user'],
    [{ sub: 'ada\0bob' }, 'names no user'],
    [{ exp: undefined }, '"exp" is missing'],
    [{ exp: inSeconds(-1) }, 'expired'],
    [{ nbf: inSeconds(600) }, '"nbf"'],
    [{ iss: 'them' }, '"iss" is not accepted'],
    [{ iss: undefined }, '"iss" is missing'],
    [{ aud: 'another-app' }, '"aud" is not accepted'],
  ])('with %o is refused: %s', async (claims, why) => {
    const { gateway, agent } = await startSecured({
      auth: { jwt: { ...jwt, issuer: 'us', audience: 'app' } },
    })
    const good = { iss: 'us', aud: ['app', 'more'] }
    const reply = await gateway.call({}, await login({ ...good, ...claims }))
    expect([reply.status, reply.metadata.error]).toEqual([401, expect.stringContaining(why)])
    expect(agent.attempts).toEqual([])
    expect((await gateway.call({}, await login(good))).status).toBe(200)
  })

  it('is never read from a URL, and never logged or passed to the agent', async () => {
    const { gateway, agent } = await startSecured({ auth: { jwt, cookie: 'token' } })
    const token = await sign()
    for (const name of ['token', 'access_token', 'authorization', 'jwt']) {
      expect((await gateway.get(`/events?${name}=${token}`)).status).toBe(401)
    }
    await gateway.call({}, { ...bearer(token), cookie: `token=${token}` })
    const { request, headers } = await agent.attempt()
    expect(JSON.stringify([gateway.logs, request, headers])).not.toContain(token.split('.')[2])
  })

  it('is refused in the version of the request', async () => {
    const { gateway } = await startSecured()
    expect(await gateway.post(request({}, '1.0'))).toMatchObject({
      status: 401,
      body: { version: '1.0' },
    })
  })
})

describe('a cookie', () => {
  const origin = 'https://app.example.com'
  const setup = { auth: { jwt, cookie: 'token' }, server: { cors: [origin] } }

  it('holds the token under its configured name alone, and yields to the header', async () => {
    const { gateway } = await startSecured(setup)
    const token = await sign()
    const status = async (headers: Record<string, string>) =>
      (await gateway.call({}, headers)).status
    expect(await status({ cookie: `a=b; token=${token}; c=d` })).toBe(200)
    expect(await status({ cookie: `token="${token}"` })).toBe(200)
    expect(await status({ cookie: `my_token=${token}` })).toBe(401)
    expect(await status({ cookie: `token=${token}`, ...bearer('junk') })).toBe(401)

    const without = await startSecured()
    expect((await without.gateway.call({}, { cookie: `token=${token}` })).status).toBe(401)
  })

  it("cannot be spent by another site's page", async () => {
    const { gateway, agent } = await startSecured(setup)
    const cookie = `token=${await sign()}`
    const foreign: Record<string, string>[] = [
      { origin: 'https://other.example.com' },
      { origin: 'null' },
      { origin: `${origin}.other.example` },
      // The same host under another scheme, as only the browser can tell behind a proxy.
      { origin: gateway.url, 'sec-fetch-site': 'cross-site' },
    ]
    for (const headers of foreign) {
      const reply = await gateway.call({}, { cookie, ...headers })
      expect(reply, headers.origin).toMatchObject({ status: 403, code: 'forbidden' })
      expect(reply.headers.has('access-control-allow-origin')).toBe(false)
    }
    expect((await gateway.call({}, { cookie, 'content-type': 'text/plain' })).status).toBe(415)
    expect(agent.attempts).toEqual([])
    for (const own of [origin, gateway.url]) {
      expect((await gateway.call({}, { cookie, origin: own })).status).toBe(200)
    }
  })

  it('is not needed for a preflight, and a listed page can read the 401', async () => {
    const { gateway } = await startSecured(setup)
    const options = { method: 'OPTIONS', headers: { origin } }
    expect((await fetch(`${gateway.url}/api/paperclip`, options)).status).toBe(204)
    const { status, headers } = await gateway.call({}, { origin })
    expect([status, headers.get('access-control-allow-origin')]).toEqual([401, origin])
  })
})

describe('jwks_url', () => {
  async function keyPair(alg: string, kid?: string) {
    const { publicKey, privateKey } = await generateKeyPair(alg)
    const token = new SignJWT({ sub: 'ada', exp: inSeconds(3600) }).setProtectedHeader({ alg, kid })
    return {
      jwk: { ...(await exportJWK(publicKey)), kid },
      headers: bearer(await token.sign(privateKey)),
    }
  }

  async function start(...keys: object[]) {
    const provider = { keys, status: 200, fetches: 0 }
    const jwks_url = await serve((_, response) => {
      provider.fetches++
      response.writeHead(provider.status).end(JSON.stringify({ keys: provider.keys }))
    })
    const { gateway } = await startSecured({ auth: { jwt: { jwks_url } } })
    const status = async (headers: Record<string, string>) =>
      (await gateway.get('/runs', headers)).status
    return { provider, status }
  }

  it.each(['RS256', 'PS256', 'ES256', 'EdDSA'])(
    'verifies %s by the listed key alone',
    async (alg) => {
      const [listed, impostor] = [await keyPair(alg, 'a'), await keyPair(alg, 'a')]
      const { status, provider } = await start(listed.jwk)
      expect([await status(listed.headers), await status(impostor.headers)]).toEqual([200, 401])
      expect(await status(bearer(await sign({}, JSON.stringify(listed.jwk))))).toBe(401)
      expect(provider.fetches).toBe(1)
    },
  )

  it('tries each key for a token that names none', async () => {
    const [one, two, unlisted] = [
      await keyPair('ES256'),
      await keyPair('ES256'),
      await keyPair('ES256'),
    ]
    const { status } = await start(one.jwk, two.jwk)
    expect([await status(two.headers), await status(unlisted.headers)]).toEqual([200, 401])
  })

  it('follows a rotation', async () => {
    const [first, retired, next] = await Promise.all(
      ['a', 'b', 'c'].map((kid) => keyPair('ES256', kid)),
    )
    const { status, provider } = await start(first!.jwk, retired!.jwk)
    expect(await status(first!.headers)).toBe(200)
    provider.keys = [next!.jwk]
    await expect.poll(() => status(next!.headers)).toBe(200)
    expect(provider.fetches).toBe(2)
    expect(await status(retired!.headers)).toBe(401)
  })

  it('gives 503 while the provider fails, and recovers', async () => {
    const key = await keyPair('ES256', 'a')
    const { status, provider } = await start(key.jwk)
    provider.status = 500
    expect(await status(key.headers)).toBe(503)
    provider.status = 200
    expect(await status(key.headers)).toBe(200)
  })

  it('starts with the provider down, and names it only in the log', async () => {
    const { url, port } = await reservePort()
    const { gateway } = await startSecured({ auth: { jwt: { jwks_url: url } } })
    const reply = await gateway.call({}, (await keyPair('ES256')).headers)
    expect(reply).toMatchObject({ status: 503, code: 'overloaded' })
    expect(reply.text).not.toContain(`:${port}`)
    expect(JSON.stringify(gateway.logs)).toContain('auth.jwt.jwks_url')
  })
})
