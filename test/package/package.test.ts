import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest'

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

afterAll(() => rmSync(scratch, { recursive: true, force: true }))

it('is clean under publint', async () => {
  expect(await run(ROOT, 'npx', '--no', '--', 'publint', 'run', tarball, '--strict')).toContain(
    'All good',
  )
})

it('has types that resolve wherever ES modules do', async () => {
  const options = ['--profile', 'esm-only', '--no-definitely-typed']
  expect(await run(ROOT, 'npx', '--no', '--', 'attw', tarball, ...options)).toContain(
    'paperclip-protocol/agent',
  )
})

it.each([
  ['a tarball', () => tarball],
  ['a git URL', () => `git+${pathToFileURL(repository)}`],
])(
  "serves a user's agent when installed from %s",
  async (name, source) => {
    const folder = join(scratch, name)
    mkdirSync(folder)
    await run(folder, 'npm', 'install', '--prefix', '.', source())
    cpSync(USER_PROJECT, folder, { recursive: true })

    const url = await serve(folder)
    expect(await (await fetch(`${url}/console`)).text()).toContain('<title>Paperclip console')
    const call = ['paperclip', 'call', 'words', 'count', '{"text":"one two three"}', '--url', url]
    expect(JSON.parse(await run(folder, 'npx', '--no', '--', ...call))).toEqual({ words: 3 })
  },
  INSTALL_TIMEOUT_MS,
)

async function serve(cwd: string): Promise<string> {
  // In a process group of its own, so that the signal reaches the gateway and not only npx.
  const args = ['--no', '--', 'paperclip', 'serve', '--port', '0']
  const gateway = spawn('npx', args, { cwd, env, detached: true })
  const closed = once(gateway, 'close')
  onTestFinished(async () => {
    if (gateway.exitCode === null) process.kill(-gateway.pid!, 'SIGTERM')
    await closed
  })
  let output = ''
  for (const stream of [gateway.stdout, gateway.stderr])
    stream.on('data', (text) => (output += text))

  const listening = /^.*"msg":"listening".*\n/m
  await expect.poll(() => output, { timeout: 60_000 }).toMatch(listening)
  return JSON.parse(listening.exec(output)![0]).url
}
