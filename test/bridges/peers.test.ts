import { expect, it } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { SUPPORTED } from '../../src/gateway/optional-peers.js'
import { tempFolder } from '../support/folder.js'
import { writeConfig } from '../support/gateway-process.js'
import { node } from '../cli/command.js'

const guid = '00000000-0000-4000-8000-000000000000'
const teams = { app_id: guid, tenant_id: guid, client_secret: 'secret' }
const agents = { 'teams-responder': { type: 'stdio', command: [process.execPath] } }

const module = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`
const hooks = module(`export const resolve = (name, context, next) =>
  next(/^(@(a2a-js|ag-ui|microsoft|modelcontextprotocol)\\/|(mqtt|bullmq|ioredis|ai|react)$)/.test(name) ? 'absent-peer' : name, context)`)
const register = module(`(await import('node:module')).register(${JSON.stringify(hooks)})`)

/** Starts and stops a gateway in a process that finds none of the optional peers. */
function withoutPeers(config: object) {
  const entry = new URL('../../dist/gateway/index.js', import.meta.url).href
  const script = `const { createGateway } = await import(${JSON.stringify(entry)})
    const gateway = await createGateway(process.argv[1])
    await gateway.listen({ port: 0 })
    await gateway.close()`
  const file = writeConfig(config, tempFolder())
  return node(['--import', register, '--input-type=module', '-e', script, file]).done
}

it('starts with none of the optional peers', async () => {
  expect(await withoutPeers({})).toMatchObject({ code: 0, stderr: '' })
})

it.each([
  ['@modelcontextprotocol/server@2', { bridges: ['mcp'] }],
  ['@a2a-js/sdk@1', { bridges: ['a2a'] }],
  ['@ag-ui/core@1 @ag-ui/encoder@1', { bridges: ['ag-ui'] }],
  ['mqtt@5', { mqtt: { url: 'mqtt://127.0.0.1' } }],
  ['@microsoft/teams.apps@~2.0.16', { teams, agents }],
])('says to install %s for the edge that needs it', async (packages, config) => {
  const { code, stderr } = await withoutPeers(config)
  expect([code, stderr]).toEqual([1, expect.stringContaining(`Run: npm install ${packages}`)])
})

it('lets npm take any version of a peer, and supports those that the tests run on', () => {
  expect(new Set(Object.values(manifest.peerDependencies))).toEqual(new Set(['*']))
  expect(manifest.devDependencies).toMatchObject(SUPPORTED)
  const unchecked = Object.keys(manifest.peerDependencies).filter((name) => !SUPPORTED[name])
  expect(unchecked).toEqual(['ai', 'eslint', 'react'])
})
