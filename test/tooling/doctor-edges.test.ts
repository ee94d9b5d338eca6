import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { diagnose } from '../../src/tooling/doctor/doctor.js'
import { node } from '../cli/command.js'
import { tempFolder } from '../support/folder.js'
import { writeConfig } from '../support/gateway-process.js'
import { rawAgent } from '../support/raw-agent.js'
import { reservePort } from '../support/servers.js'
import { mosquitto, startBroker } from '../transports/mqtt-rig.js'

const GUID = '00000000-0000-4000-8000-000000000000'
const teams = { app_id: GUID, tenant_id: GUID, client_secret: 'hush', agent_id: 'worker' }
const bridges = ['mcp', 'a2a', 'ag-ui']

const ofEdges = (checks: any[]): string[] =>
  checks
    .filter(({ layer }) => ['mqtt', 'teams', 'bridges'].includes(layer))
    .map(({ layer, status, message, fix = '' }) => `${layer} ${status}: ${message} ${fix}`)

async function examine(settings: object) {
  const config = writeConfig(settings, tempFolder())
  const { signal } = new AbortController()
  return ofEdges(await diagnose({ config, port: 0, timeoutMs: 40_000, signal }))
}
const like = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern))

it('passes Teams and the bridges, and says nothing of what is off', async () => {
  const agents = { worker: (await rawAgent()).config }
  expect(await examine({ auth: 'none', agents, teams, bridges })).toEqual(
    like(/^teams ok/, /^bridges ok.*mcp/, /^bridges ok.*a2a/, /^bridges ok.*ag-ui/),
  )
  expect(await examine({ agents, teams })).toEqual(like(/^teams warning.*Configure auth/))
  expect(await examine({ agents })).toEqual([])
})

it('finds that Teams has no agent', async () => {
  expect(await examine({ teams })).toEqual(like(/^teams failed.*not an agent.*teams\.agent_id/))
})

it('gives the command for each package that is missing', async () => {
  const folder = tempFolder()
  const hooks = `export const resolve = (name, context, next) =>
    next(/^(mqtt|@microsoft|@ag-ui|@a2a-js|@modelcontextprotocol)/.test(name) ? 'absent' : name)`
  writeFileSync(join(folder, 'hooks.mjs'), hooks)
  const register = join(folder, 'register.mjs')
  writeFileSync(register, "(await import('node:module')).register('./hooks.mjs', import.meta.url)")
  const mqtt = { url: `mqtt://127.0.0.1:${(await reservePort()).port}` }
  const agents = { worker: (await rawAgent()).config }
  const file = writeConfig({ agents, mqtt, teams, bridges }, folder)
  const main = join(import.meta.dirname, '../../dist/cli/main.js')
  const args = ['--import', register, main, 'doctor', '-c', file, '-p', '0', '--json']
  const { code, stdout } = await node(args).done
  const names = ['mqtt', '@microsoft', '@modelcontextprotocol', '@a2a-js', '@ag-ui']
  expect(ofEdges(JSON.parse(stdout).checks)).toEqual(
    like(...names.map((name) => new RegExp(`failed.*npm install ${name}`))),
  )
  expect(code).toBe(1)
})

describe.skipIf(!mosquitto)('an MQTT broker', () => {
  it('lets the gateway in, and then is down', async () => {
    const { url, stop } = await startBroker()
    expect(await examine({ mqtt: { url } })).toEqual(like(/^mqtt ok/))
    await stop()
    expect(await examine({ mqtt: { url } })).toEqual(
      like(/^mqtt failed: Nothing listens.*mqtt\.url/),
    )
  })

  it('refuses the password, which is not shown', async () => {
    const passwords = join(tempFolder(), 'passwords')
    writeFileSync(passwords, '', { mode: 0o600 })
    const { url } = await startBroker(`password_file ${passwords}`)
    const found = await examine({ mqtt: { url: url.replace('//', '//ada:sesame@') } })
    expect(found).toEqual(like(/^mqtt failed.*Not authorized.*user and password/))
    expect(found.join()).not.toContain('sesame')
  })
})
