import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { parse } from 'yaml'
import { loadConfig } from '../../src/gateway/config/load.js'
import { node } from '../cli/command.js'
import { tempFolder } from '../support/folder.js'
import { writeConfig } from '../support/gateway-process.js'
import { bearer, inSeconds, jwt, login, startSecured } from './rig.js'

const ADMIN = 'paperclip:admin'
const manual = readFileSync(new URL('../../docs/guides/sign-in.md', import.meta.url), 'utf8')

/** Gives the status of /metrics for a token: 200 for an admin, 403 for a user, else 401. */
async function start(settings: object) {
  const { gateway } = await startSecured({ auth: { jwt: { ...jwt, ...settings } } })
  const statusOf = async (headers: Record<string, string>) =>
    (await fetch(`${gateway.url}/metrics`, { headers })).status
  return { statusOf, status: async (claims: object) => statusOf(await login(claims)) }
}

describe("the manual's recipe", () => {
  it.each([
    ['Auth0', 'aud', { permissions: [ADMIN] }, { scope: ADMIN, permissions: [] }],
    ['Microsoft Entra ID', 'aud', { roles: [ADMIN] }, { scp: ADMIN }],
    ['Okta', 'aud', { scp: ['openid', ADMIN] }, { scp: ['openid'], scope: ADMIN }],
    ['Amazon Cognito', 'client_id', { 'cognito:groups': [ADMIN] }, { scope: ADMIN }],
    ['Keycloak', 'aud', { realm_access: { roles: [ADMIN] } }, { scope: ADMIN }],
  ])('for %s tells an admin, a user and another app apart', async (name, claim, admin, user) => {
    const recipe = /```yaml\n(.*?)```/s.exec(manual.slice(manual.indexOf(`**${name}.**`)))![1]!
    const { jwks_url, ...settings } = parse(recipe).auth.jwt
    const { status } = await start(settings)
    const ours = { iss: settings.issuer, [claim]: settings.audience }
    expect(await status({ ...ours, ...admin })).toBe(200)
    expect(await status({ ...ours, ...user })).toBe(403)
    for (const other of ['another-app', undefined]) {
      expect(await status({ aud: settings.audience, ...ours, ...admin, [claim]: other })).toBe(401)
    }
  })
})

it.each([
  ['scp', { scp: `read ${ADMIN}` }],
  ['https://example.com/roles', { 'https://example.com/roles': [ADMIN] }],
  ['/https:~1~1example.com~1app/0/roles', { 'https://example.com/app': [{ roles: [ADMIN] }] }],
])('scope_claim may be %s', async (scope_claim, claims) => {
  const { status } = await start({ scope_claim })
  expect([await status(claims), await status({})]).toEqual([200, 403])
})

it('scp grants nothing unless it is named', async () => {
  expect(await (await start({})).status({ scp: ADMIN })).toBe(403)
})

it("an issuer's clock may be a little ahead", async () => {
  const { status } = await start({})
  const ahead = (seconds: number) => status({ scope: ADMIN, nbf: inSeconds(seconds) })
  expect([await ahead(8), await ahead(60)]).toEqual([200, 401])
})

it.each([
  [{ audience_claim: 'client_id' }, 'auth.jwt.audience_claim needs audience'],
  [{ scope_claim: '/a~b' }, 'auth.jwt.scope_claim is not a JSON Pointer'],
])('%j is refused', (settings, message) => {
  expect(() => loadConfig({ auth: { jwt: { ...jwt, ...settings } } })).toThrow(message)
})

it('paperclip token fills the claims that the settings name', async () => {
  const settings = { audience: 'app', audience_claim: '/app/id', scope_claim: '/app/roles' }
  const file = writeConfig({ auth: { jwt: { ...jwt, ...settings } } }, tempFolder())
  const main = `${import.meta.dirname}/../../dist/cli/main.js`
  const { stdout } = await node([main, 'token', '-c', file, '--scope', ADMIN]).done
  expect(await (await start(settings)).statusOf(bearer(stdout.trim()))).toBe(200)
})
