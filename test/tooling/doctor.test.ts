import { spawnSync } from 'node:child_process'
import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Database from 'libsql'
import { describe, expect, it } from 'vitest'
import { node } from '../cli/command.js'
import { tempFolder } from '../support/folder.js'
import { spawnGateway, writeConfig } from '../support/gateway-process.js'
import { findProgram } from '../support/programs.js'
import { isRunning, ps, stdioAgent } from '../support/raw-stdio-agent.js'
import { reservePort, serve } from '../support/servers.js'

const main = join(import.meta.dirname, '../../dist/cli/main.js')
const unshare = findProgram('unshare')
const canUnshare = Boolean(unshare) && spawnSync(unshare!, ['-rmn', 'true']).status === 0

const argsFor = (file: string, ...flags: string[]) => [
  main,
  'doctor',
  '-c',
  file,
  '-p',
  '0',
  ...flags,
]
const faultsIn = (stdout: string) =>
  JSON.parse(stdout).checks.filter((check: any) => check.status === 'failed')
const portOf = (url: string) => new URL(url).port

/** Expects exactly one finding. The pattern is tried on its cause and its fix. */
function expectFault(result: { stdout: string }, layer: string, words: RegExp) {
  const faults = faultsIn(result.stdout)
  expect(faults).toMatchObject([{ layer, fix: expect.any(String) }])
  expect(`${faults[0].message} ${faults[0].fix}`).toMatch(words)
}

const doctor = (config: object, folder = tempFolder(), ...flags: string[]) =>
  node(argsFor(writeConfig(config, folder), '--json', ...flags)).done

const contentsOf = (folder: string) =>
  readdirSync(folder).map((name) => [name, statSync(join(folder, name)).mtimeMs])

describe('a sound set-up', () => {
  it('passes, and nothing is made', async () => {
    const folder = tempFolder()
    const file = writeConfig({ store: { path: 'a/b.db' }, agents: { words: stdioAgent() } }, folder)
    const { code, stdout } = await node(argsFor(file)).done
    expect(stdout).toMatch(
      /Agent words\n +ok +reachability.*\n +ok +contract.*\n +ok +response time/,
    )
    expect(stdout).toContain('No faults found.')
    expect(code).toBe(0)
    expect(readdirSync(folder)).toEqual(['paperclip.yaml'])
  })

  it.each(['SIGTERM', 'SIGKILL'] as const)(
    'passes beside its gateway, and after %s',
    async (signal) => {
      const gateway = await spawnGateway({ agents: { words: stdioAgent() } })
      const file = join(gateway.folder, 'paperclip.yaml')
      const running = await node(argsFor(file, '-p', portOf(gateway.url))).done
      expect(running).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('running and ready'),
      })
      const elsewhere = await node(argsFor(file)).done
      expect(elsewhere).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('listens elsewhere'),
      })

      await gateway.stop(signal)
      const before = contentsOf(gateway.folder)
      const stopped = await node(argsFor(file)).done
      expect(stopped).toMatchObject({ code: 0, stdout: expect.stringContaining('is not running') })
      expect(contentsOf(gateway.folder)).toEqual(before)
    },
  )
})

describe('a broken machine', () => {
  it('has too old a Node, which serve refuses too', async () => {
    const file = writeConfig({}, tempFolder())
    const old =
      '--import=data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.9.0"})'
    expectFault(await node([old, ...argsFor(file, '--json')]).done, 'node', /20\.9\.0 is too old/)
    const served = await node([old, main, 'serve', '-c', file, '-p', '0']).done
    expect(served).toMatchObject({ code: 1, stderr: expect.stringContaining('Install Node 20.19') })
  })

  it.each([
    ['a misspelt key', { server: { prot: 1 } }, 'configuration', /line \d+.*nearest is "port"/],
    ['an unset variable', { store: { path: '${NO_SUCH}' } }, 'configuration', /NO_SUCH.*not set/],
    ['a folder for a store', { store: { path: '.' } }, 'store', /is a folder/],
    ['a store under a file', { store: { path: 'paperclip.yaml/a' } }, 'store', /is not a folder/],
    ['a store that is text', { store: { path: 'paperclip.yaml' } }, 'store', /not a database/],
    ['a public host with no auth', { server: { host: '0.0.0.0' } }, 'port', /Configure auth/],
  ])('has %s', async (_, config, layer, words) => {
    const result = await doctor(config)
    expectFault(result, layer, words)
    expect(result.code).toBe(1)
  })

  it.each([
    ["another program's database", 'CREATE TABLE t (a)', /another program's/],
    ['a newer store', 'PRAGMA user_version = 99', /newer Paperclip.*Upgrade/],
  ])('has %s', async (_, sql, words) => {
    const folder = tempFolder()
    new Database(join(folder, 'a #1?.db')).exec(sql)
    expectFault(await doctor({ store: { path: 'a #1?.db' } }, folder), 'store', words)
  })

  it('has a login service that is down', async () => {
    const config = { auth: { forward_url: (await reservePort()).url } }
    expectFault(await doctor(config), 'auth', /Nothing listens.*auth\.forward_url/)
  })

  it('has another program on the port', async () => {
    const url = await serve((_, response) => response.end('{"status":"ok"}'))
    expectFault(await doctor({}, undefined, '-p', portOf(url)), 'port', /port is in use/)
  })

  it('has another gateway on the port', async () => {
    const { url } = await spawnGateway({})
    expectFault(await doctor({}, undefined, '-p', portOf(url)), 'port', /with another store/)
  })

  it('has a gateway that is stuck', async () => {
    const { url, folder, child } = await spawnGateway({})
    child.kill('SIGSTOP')
    expectFault(await doctor({}, folder, '-p', portOf(url)), 'gateway', /did not answer/)
  })
})

// In namespaces of its own, a process can lose root's rights, or have a tiny disk.
describe.skipIf(!canUnshare)('a machine that withholds something', () => {
  const run = (options: string[], args: string[]) =>
    spawnSync(unshare!, [...options, process.execPath, ...args], {
      encoding: 'utf8',
      timeout: 50_000,
    })
  const onDisk = (folder: string, size: string) => [
    '-rm',
    'sh',
    '-c',
    `mount -t tmpfs -o size=${size} none "$0" && exec "$@"`,
    join(folder, 'disk'),
  ]
  const withDisk = () => {
    const folder = tempFolder()
    mkdirSync(join(folder, 'disk'))
    return { folder, file: writeConfig({ store: { path: 'disk/runs.db' } }, folder) }
  }

  it.each(['disk', 'disk/runs.db'])('forbids writing to %s', (name) => {
    const { folder, file } = withDisk()
    if (name !== 'disk') writeFileSync(join(folder, name), '')
    chmodSync(join(folder, name), 0o500)
    expectFault(run(['-U'], argsFor(file, '--json')), 'store', /read-only.*Let this user write/)
  })

  it('forbids a low port', () => {
    const args = argsFor(withDisk().file, '--json', '-p', '80')
    expectFault(run(['-Un'], args), 'port', /may not bind the port/)
  })

  it('has a full disk', () => {
    const { folder, file } = withDisk()
    expectFault(run(onDisk(folder, '4k'), argsFor(file, '--json')), 'space', /disk is full/)
  })

  it('has little space, of which serve and dev warn too', async () => {
    const { folder, file } = withDisk()
    const warning = "The store's disk has only"
    expect(run(onDisk(folder, '9m'), argsFor(file))).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(warning),
    })
    const taken = portOf(await serve(() => {}))
    expect(run(onDisk(folder, '9m'), [main, 'serve', '-c', file, '-p', taken]).stderr).toContain(
      warning,
    )
    expect(run(onDisk(folder, '9m'), [main, 'dev', '-c', file, '-p', taken]).stdout).toContain(
      warning,
    )
  })
})

describe.skipIf(!ps)('a child that ignores everything', () => {
  it.each([
    ['the deadline', '4000', 1],
    ['Ctrl-C', '50000', 130],
  ])('is gone after %s', async (_, timeout, code) => {
    const folder = tempFolder()
    const command = ['sh', '-c', 'trap "" TERM; sleep 60 & echo $$ $! > pids; wait']
    const file = writeConfig({ agents: { mute: { type: 'stdio', command } } }, folder)
    const { child, done } = node(argsFor(file, '--timeout-ms', timeout))
    const pids = () => readFileSync(join(folder, 'pids'), 'utf8').match(/\d+/g)!.map(Number)
    await expect.poll(pids).toHaveLength(2)
    if (code === 130) child.kill('SIGINT')
    expect((await done).code).toBe(code)
    expect(pids().filter(isRunning)).toEqual([])
  })
})
