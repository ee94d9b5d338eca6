import { gzipSync } from 'node:zlib'
import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { serve } from '../support/servers.js'
import { bearer, inSeconds, startSecured } from './rig.js'

const { publicKey, privateKey } = await generateKeyPair('ES256')
const claims = { sub: 'ada', exp: inSeconds(3600) }
const token = await new SignJWT(claims).setProtectedHeader({ alg: 'ES256' }).sign(privateKey)

describe.each([
  [
    'jwks_url',
    (jwks_url: string) => ({ jwt: { jwks_url } }),
    { keys: [await exportJWK(publicKey)] },
  ],
  ['forward_url', (forward_url: string) => ({ forward_url }), claims],
])('%s', (_, authAt, reply) => {
  async function provider(body: object) {
    const seen: unknown[] = []
    const url = await serve(({ url, headers }, response) => {
      seen.push([url, headers['user-agent']])
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(JSON.stringify(body)))
    })
    return { url, seen }
  }
  async function statusWith(url: string) {
    const { gateway } = await startSecured({ auth: authAt(url) })
    return (await gateway.get('/runs', bearer(token))).status
  }

  it('is asked through the proxy, with a User-Agent, and may reply in gzip', async () => {
    const { url, seen } = await provider(reply)
    onTestFinished(() => void vi.unstubAllEnvs())
    vi.stubEnv('http_proxy', url)
    vi.stubEnv('no_proxy', '')
    expect(await statusWith('http://login.invalid/a')).toBe(200)
    expect(seen).toEqual([['http://login.invalid/a', expect.stringMatching(/^(paperclip|jose)\//)]])
  })

  it('may not reply with more than its limit, however well that is packed', async () => {
    const { url } = await provider({ ...reply, padding: ' '.repeat(2 ** 21) })
    expect(await statusWith(url)).toBe(503)
  })
})
