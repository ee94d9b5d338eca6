import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  appendFileSync,
  cpSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest'
import { missing, python } from '../python/python.js'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const USER_PROJECT = fileURLToPath(new URL('user-project', import.meta.url))
/** A git install fetches every development dependency, and builds. */
const INSTALL_TIMEOUT_MS = 600_000

// `npm test` exports its own project's paths, which a user's shell would not have.
const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(npm_(package|lifecycle)_|npm_config_local_prefix$|GIT_)/.test(name),
)
const env = {
  ...Object.fromEntries(inherited),
  PATH: [dirname(python), process.env.PATH].join(delimiter),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
}

async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(command, args, { cwd, env })).stdout
  } catch (error: any) {
    throw new Error(`${error.message}\n${error.stdout}`, { cause: error })
  }
}

let scratch: string
let repository: string
let tarball: string

// Packing builds, so it happens in a copy: other tests are running from the real dist/.
beforeAll(async () => {
  scratch = mkdtempSync(join(tmpdir(), 'paperclip-package-'))
  repository = join(scratch, 'repository')
  const files = await run(
    ROOT,
    'git',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  )
  for (const file of files.split('\0').filter((file) => file && existsSync(join(ROOT, file)))) {
    cpSync(join(ROOT, file), join(repository, file))
  }
  const settings = ['user.name=test', 'user.email=test@example.invalid', 'commit.gpgsign=false']
  await run(repository, 'git', 'init')
  await run(repository, 'git', 'add', '.')
  await run(repository, 'git', ...settings.flatMap((pair) => ['-c', pair]), 'commit', '-m', 'Copy')

  symlinkSync(join(ROOT, 'node_modules'), join(repository, 'node_modules'))
  const packed = await run(repository, 'npm', 'pack', '--silent', '--pack-destination', scratch)
  tarball = join(scratch, packed.trim().split('\n').at(-1)!)
}, INSTALL_TIMEOUT_MS)

afterAll(() => rmSync(scratch, { recursive: true, force: true }), INSTALL_TIMEOUT_MS)

it('is clean under publint', async () => {
  expect(await run(ROOT, 'npx', '--no', '--', 'publint', 'run', tarball, '--strict')).toContain(
    'All good',
  )
})

it('has types that resolve wherever ES modules do', async () => {
  const options = ['--profile', 'esm-only', '--no-definitely-typed']
  const report = await run(ROOT, 'npx', '--no', '--', 'attw', tarball, ...options)
  expect(report).toContain('paperclip-protocol/agent')
  expect(report).toContain('paperclip-protocol/ai-sdk')
})

const installs = new Map<string, Promise<string>>()

/** Installs the app's own packages, if it has any, and then ours. */
async function install(source: string, own: string[]): Promise<string> {
  const folder = mkdtempSync(join(scratch, 'install-'))
  if (own.length > 0)
    await run(folder, 'npm', 'install', '--prefix', '.', '--ignore-scripts', ...own)
  await run(folder, 'npm', 'install', '--prefix', '.', `--ignore-scripts=${own.length > 0}`, source)
  return folder
}

/** A folder that holds only what was installed. Tests share an install, each with a copy of its own. */
async function project(source: string, own: string[] = []): Promise<string> {
  const key = [source, ...own].join(' ')
  if (!installs.has(key)) installs.set(key, install(source, own))
  const copy = mkdtempSync(join(scratch, 'my project '))
  cpSync(await installs.get(key)!, copy, {
    recursive: true,
    verbatimSymlinks: true,
    // No test changes an installed file, so a link does for a copy.
    filter(from, to) {
      const isInstalled = from.includes('node_modules') && lstatSync(from).isFile()
      if (isInstalled) linkSync(from, to)
      return !isInstalled
    },
  })
  return copy
}

const paperclip = (cwd: string, ...args: string[]) =>
  run(cwd, 'npx', '--no', '--', 'paperclip', ...args)

it.each([
  ['a tarball', () => tarball],
  ['a git URL', () => `git+${pathToFileURL(repository)}`],
])(
  "serves a user's agent when installed from %s",
  async (_name, source) => {
    const folder = await project(source())
    cpSync(USER_PROJECT, folder, { recursive: true })

    const url = await start(folder, 'serve')
    expect(await (await fetch(`${url}/console`)).text()).toContain('<title>Paperclip console')
    const call = ['call', 'words', 'count', '{"text":"one two three"}', '--url', url]
    expect(JSON.parse(await paperclip(folder, ...call))).toEqual({ words: 3 })
  },
  INSTALL_TIMEOUT_MS,
)

describe("beside an app's own packages", { timeout: INSTALL_TIMEOUT_MS }, () => {
  const own = [
    ...['eslint@10', 'ioredis@5', 'bullmq@5', '@microsoft/teams.apps@2.1'],
    ...['jest@30', 'jest-environment-jsdom@30', '@babel/preset-env@7', 'react@19'],
  ]

  async function app(files: Record<string, string>) {
    const folder = await project(tarball, own)
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text)
    return folder
  }

  it('installs whatever their versions, which matter only where they are loaded', async () => {
    const guid = '00000000-0000-4000-8000-000000000000'
    const folder = await app({
      'paperclip.yaml': '',
      'redis.yaml': 'store: { type: redis, url: "redis://127.0.0.1:1" }',
      'teams.yaml': `teams: { app_id: ${guid}, tenant_id: ${guid}, client_secret: s }
agents: { teams-responder: { type: stdio, command: [node] } }`,
      'eslint.config.mjs': `import paperclip from 'paperclip-protocol/eslint'
export default [paperclip.configs.recommended]`,
      'call.mjs': `import { createClient } from 'paperclip-protocol/client'
createClient().call('words', 'count', { at: new Date() })`,
    })
    await expect(paperclip(folder, 'serve', '-p', '0', '-c', 'redis.yaml')).rejects.toThrow(
      /needs bullmq \^6\S+, but 5\S+ is installed. Run: npm install bullmq@6 ioredis@6/,
    )
    await expect(paperclip(folder, 'serve', '-p', '0', '-c', 'teams.yaml')).rejects.toThrow(
      /needs @microsoft\/teams.apps ~2.0\S+, but 2.1\S+ is installed/,
    )
    await expect(run(folder, 'npx', '--no', '--', 'eslint', 'call.mjs')).rejects.toThrow(
      'paperclip/json-payloads',
    )
    expect((await fetch(`${await start(folder, 'serve')}/healthz`)).status).toBe(200)
  })

  it("loads under Jest with the manual's recipe, in Node and in jsdom", async () => {
    const manual = readFileSync(join(ROOT, 'docs/reference/client.md'), 'utf8')
    const test = `import { createElement } from 'react'
import { defineContract } from 'paperclip-protocol'
import { createClient } from 'paperclip-protocol/client'
import { PaperclipProvider } from 'paperclip-protocol/react'
import { scriptedClient } from 'paperclip-protocol/testing'

test('calls', async () => {
  expect(defineContract).toBeInstanceOf(Function)
  expect(createElement(PaperclipProvider, { client: createClient() }).type).toBe(PaperclipProvider)
  const client = scriptedClient({ words: { count: { data: { words: 3 } } } })
  expect((await client.call('words', 'count')).data).toEqual({ words: 3 })
})`
    const folder = await app({
      'jest.config.cjs': /```js\n(\/\/ jest.config.cjs.*?)```/s.exec(manual)![1]!,
      'node.test.js': `import 'paperclip-protocol/agent'\n${test}`,
      'jsdom.test.js': test,
    })
    const flags = ['--json', '--runInBand', '--no-watchman', '--cacheDirectory=.cache']
    for (const env of ['node', 'jsdom']) {
      const args = [...flags, `--env=${env}`, `${env}.test.js`]
      const report = await run(folder, 'npx', '--no', '--', 'jest', ...args)
      expect(JSON.parse(report)).toMatchObject({ success: true, numPassedTests: 1 })
    }
  })
})

describe('init, then dev', { timeout: INSTALL_TIMEOUT_MS }, () => {
  async function greets(folder: string, agent: string) {
    appendFileSync(join(folder, 'paperclip.yaml'), 'paperclip: { handshake_timeout_ms: 20000 }\n')
    const url = await start(folder, 'dev')
    const greet = async () =>
      JSON.parse(
        await paperclip(folder, 'call', 'greeter', 'greet', '{"name":"world"}', '--url', url),
      )
    expect(await greet()).toEqual({ greeting: 'Hello, world' })

    const file = join(folder, 'greeter', agent)
    writeFileSync(file, readFileSync(file, 'utf8').replace('Hello', 'Good day'))
    await expect.poll(greet).toEqual({ greeting: 'Good day, world' })

    const configuration = readFileSync(join(folder, 'paperclip.yaml'), 'utf8')
    const [, schema] = /^# yaml-language-server: \$schema=(.*)/.exec(configuration)!
    expect(JSON.parse(readFileSync(join(folder, schema), 'utf8')).properties).toHaveProperty(
      'agents',
    )
  }

  async function typeChecks(folder: string) {
    symlinkSync(join(ROOT, 'node_modules/@types'), join(folder, 'node_modules/@types'))
    const compilerOptions = {
      module: 'nodenext',
      jsx: 'react-jsx',
      strict: true,
      noEmit: true,
      skipLibCheck: true,
    }
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }))
    expect(await run(folder, join(ROOT, 'node_modules/.bin/tsc'))).toBe('')
  }

  it.each([undefined, 'module', 'commonjs'])(
    'works in TypeScript, with "type": %s',
    async (type) => {
      const folder = await project(tarball)
      if (type) await run(folder, 'npm', 'pkg', 'set', `type=${type}`)
      await paperclip(folder, 'init')
      await greets(folder, 'agent.ts')
      await typeChecks(folder)
    },
  )

  it.skipIf(missing)('works in Python, from a subfolder', async () => {
    const root = await project(tarball)
    const folder = join(root, 'agents')
    mkdirSync(folder)
    await paperclip(folder, 'init', '--lang', 'python')
    await greets(folder, 'agent.py')
    await typeChecks(root)
    const sdk = join(root, 'node_modules/paperclip-protocol/python')
    expect(await run(folder, 'env', `MYPYPATH=${sdk}`, 'mypy', '--strict', 'greeter')).toContain(
      'Success',
    )
  })
})

async function start(cwd: string, command: 'serve' | 'dev'): Promise<string> {
  // In a process group of its own, so that the signal reaches the gateway and not only npx.
  const args = ['--no', '--', 'paperclip', command, '--port', '0']
  const gateway = spawn('npx', args, { cwd, env, detached: true })
  const closed = once(gateway, 'close')
  onTestFinished(async () => {
    if (gateway.exitCode === null) process.kill(-gateway.pid!, 'SIGTERM')
    await closed
  })
  let output = ''
  for (const stream of [gateway.stdout, gateway.stderr])
    stream.on('data', (text) => (output += text))

  const listening = /(?:"url":"|Paperclip is at )(http:[^",]+)[",]/
  await expect.poll(() => output, { timeout: 60_000 }).toMatch(listening)
  return listening.exec(output)![1]
}
