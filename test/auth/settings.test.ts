import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { decodeJwt } from 'jose'
import { describe, expect, it } from 'vitest'
import { loadConfig } from '../../src/gateway/config/load.js'
import { tempFolder } from '../support/folder.js'
import { writeConfig } from '../support/gateway-process.js'
import { buildGateway } from '../support/gateway.js'
import { bearer, jwt, SECRET, startSecured } from './rig.js'

const url = 'http://127.0.0.1:9'

describe('start-up', () => {
  it.each([
    [{}, 'auth needs jwt or forward_url'],
    [null, 'auth must be "none"'],
    ['off', 'auth must be "none"'],
    [{ cookie: 'token' }, 'auth needs jwt or forward_url'],
    [{ jwt: {} }, 'auth.jwt needs either secret or jwks_url'],
    [{ jwt: { ...jwt, jwks_url: url } }, 'auth.jwt needs either secret or jwks_url'],
    [{ jwt: { secret: '' } }, 'auth.jwt.secret'],
    [{ jwt: { secret: '-----BEGIN PUBLIC KEY-----\nMFkw' } }, 'auth.jwt.secret holds a PEM key'],
    [{ jwt: { ...jwt, audiance: 'app' } }, 'the nearest is "audience"'],
    [{ jwt, forward_url: url }, 'not both'],
  ])('refuses auth: %j', (auth, message) => {
    expect(() => loadConfig({ auth } as any)).toThrow(message)
  })

  it('warns of a short secret, without showing it', async () => {
    const { logs } = await buildGateway({ auth: { jwt: { secret: 'hunter2' } } })
    expect(JSON.stringify(logs)).toContain('shorter than 32 bytes')
    expect(JSON.stringify(logs)).not.toContain('hunter2')
  })

  const limited = (...may_call: string[]) => ({ may_call, max_concurrent: 1 })
  const load = (all: Record<string, object>) => {
    const entries = Object.entries(all).map(([id, agent]) => [id, { type: 'http', url, ...agent }])
    return () => loadConfig({ agents: Object.fromEntries(entries) })
  }

  it.each<[string, Record<string, object>]>([
    ['a → a', { a: limited('a') }],
    ['a → b → a', { a: limited('b'), b: limited('a') }],
    ['a → b → c → a', { a: limited('b'), b: { may_call: ['c'] }, c: { may_call: ['a'] } }],
    ['a → a (a fallback of b)', { a: limited('b'), b: { fallback: ['a'] } }],
  ])('refuses the cycle %s', (cycle, agents) => {
    expect(load(agents)).toThrow(`agents.a.may_call makes the cycle ${cycle},`)
  })

  it('allows a cycle with no limit on it, and limits with no cycle', () => {
    expect(load({ a: limited('b'), b: { may_call: ['c'] }, c: { may_call: ['b'] } })).not.toThrow()
    expect(load({ a: limited('b', 'c'), b: limited('c'), c: limited() })).not.toThrow()
  })
})

describe('paperclip token', () => {
  const main = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

  async function token(auth: unknown, ...args: string[]) {
    const cwd = tempFolder()
    writeConfig({ auth }, cwd)
    const { stdout } = await promisify(execFile)(process.execPath, [main, 'token', ...args], {
      cwd,
    })
    return stdout.trim()
  }

  it('signs a token that the gateway of that file accepts', async () => {
    const auth = { jwt: { ...jwt, issuer: 'us', audience: 'app' } }
    const { gateway, agent } = await startSecured({ auth, worker: { requires_scope: 'pay' } })
    const minted = await token(
      auth,
      '--user',
      'ada',
      '--scope',
      'read',
      'pay',
      '--expires-in',
      '15m',
    )
    expect((await gateway.call({}, bearer(minted))).status).toBe(200)
    expect(agent.attempts[0]!.request.context.user_id).toBe('ada')
    const { exp, iat } = decodeJwt(minted)
    expect(exp! - iat!).toBe(900)
  })

  it('puts --tenant in the claim that the settings name', async () => {
    const minted = await token({ jwt, tenant_claim: '/org/id' }, '--tenant', 'acme')
    expect(decodeJwt(minted).org).toEqual({ id: 'acme' })
  })

  it('is for the user dev by default', async () => {
    const { gateway } = await startSecured()
    const minted = await token({ jwt: { secret: SECRET } })
    expect((await gateway.get('/runs', bearer(minted))).status).toBe(200)
    expect(decodeJwt(minted).sub).toBe('dev')
  })

  it.each([
    ['none', [], 'Add one'],
    [{ jwt: { jwks_url: url } }, [], 'the owner of jwks_url'],
    [{ jwt }, ['--tenant', 'acme'], 'no auth.tenant_claim'],
    [{ jwt }, ['--expires-in', 'soon'], 'such as 15m'],
  ])('with auth: %j and %j, says what to do', async (auth, args, advice) => {
    await expect(token(auth, ...args)).rejects.toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(advice),
    })
  })
})
