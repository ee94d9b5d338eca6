/** The recipes that mount the gateway, each as a process with the real framework. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, existsSync, rmSync } from 'node:fs'
import { request as httpRequest } from 'node:http'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { parse, stringify } from 'yaml'
import { asAgent, login, SECRET, sign } from '../auth/rig.js'
import { caller, request } from '../support/caller.js'
import { freePort } from '../support/free-port.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'
import { openSocket } from '../transports/websocket-caller.js'
import { codeOf, ROOT } from './manual.js'
import { project } from './project.js'

const PAGE = 'docs/guides/frameworks.md'
const HOLD = { input: { hold: true } }
const NEXT = join(ROOT, 'node_modules/next/dist/bin/next')

const env = {
  PATH: process.env.PATH,
  JWT_SECRET: SECRET,
  NEXT_MANUAL_SIG_HANDLE: 'true',
  NEXT_TELEMETRY_DISABLED: '1',
  // Or it would ask the registry about the compilers that a lock file lacks.
  NEXT_IGNORE_INCORRECT_LOCKFILE: '1',
  // Or it would install a missing package of types.
  CI: '1',
}

/** The page's files on a free port, with an agent that the test controls. */
async function app() {
  const { folder, write } = project(PAGE)
  const [port, agent, token] = [await freePort(), await rawAgent(echoOrHold), await sign()]
  const aimed = (file: string) => codeOf(PAGE, ` ${file}\n`).replaceAll('3000', String(port))
  for (const file of ['hono.ts', 'fastify.ts']) write(file, aimed(file))
  const config = {
    ...parse(aimed('paperclip.yaml')),
    store: { type: 'sqlite', path: 'runs.db' },
    paperclip: { handshake_timeout_ms: 20_000, shutdown_grace_ms: 0 },
    agents: {
      worker: { ...agent.config, may_call: ['helper'] },
      helper: (await rawAgent()).config,
    },
  }
  write('paperclip.yaml', stringify(config))
  const url = `http://127.0.0.1:${port}`

  function node(...args: string[]) {
    const child = spawn(process.execPath, args, { cwd: folder, env: env as NodeJS.ProcessEnv })
    const closed = once(child, 'close').then(([code]) => code)
    onTestFinished(async () => void (child.kill('SIGKILL'), await closed))
    const started = { child, closed, output: '' }
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (text) => (started.output += text))
    }
    return started
  }

  async function serve(...args: string[]) {
    const server = node(...args)
    const status = () => fetch(`${url}/api/paperclip/readyz`).then(({ status }) => status)
    await expect
      .poll(async () => (await status().catch(() => 0)) === 200 || server.output)
      .toBe(true)
    return server
  }
  return { folder, write, port, url, agent, token, node, serve, gateway: caller(url, token) }
}

type App = Awaited<ReturnType<typeof app>>

async function checkRecipe({ url, agent, gateway }: App, server: ReturnType<App['node']>) {
  // A call, with a body past the frameworks' own limits, and two refusals.
  const input = { text: 'naïve 😀'.repeat(200_000) }
  expect((await gateway.call({ input })).data.text === input.text).toBe(true)
  expect((await caller(url).call({ input })).status).toBe(401)
  expect((await gateway.call({ input: { text: 'x'.repeat(11 * 2 ** 20) } })).status).toBe(413)
  expect((await gateway.get('/console')).text).toContain('</html>')

  // A file, and a part of it that must not be compressed.
  const files = `${url}/api/paperclip/files`
  const headers = await login()
  const stored = await fetch(files, { method: 'POST', headers, body: input.text })
  const part = await fetch(`${files}/${(await stored.json()).file_id}`, {
    headers: { ...headers, range: 'bytes=11-11010', 'accept-encoding': 'gzip' },
  })
  expect([part.status, part.headers.get('content-encoding')]).toEqual([206, null])
  expect(await part.text()).toBe('naïve 😀'.repeat(1_000))

  // A live stream, to a reader who takes gzip.
  const stream = await gateway.stream(HOLD, { 'accept-encoding': 'gzip' })
  const { paperclip_id } = await stream.until('started')
  const attempt = agent.attempts[1].emit('progress', { percent: 50 })
  await stream.until('progress')

  // The agent reaches back.
  expect(attempt.request.context.gateway_url).toBe(`${url}/api/paperclip`)
  const child = await caller(url).call({ agent_id: 'helper', input: { a: 1 } }, asAgent(attempt))
  expect(child.data).toEqual({ a: 1 })

  // Stop.
  await gateway.cancel(paperclip_id)
  expect((await stream.all()).at(-1).event).toBe('cancelled')
  await expect.poll(() => agent.cancels).toHaveLength(1)

  // A disconnect from a stream, and from a call that has had no reply yet.
  const tied = { ...HOLD, meta: { on_disconnect: 'cancel' } }
  const left = await gateway.stream(tied)
  await left.until('started')
  left.close()
  await expect.poll(() => agent.cancels).toHaveLength(2)
  const leaving = new AbortController()
  const waiting = gateway.post(request(tied), {}, leaving.signal)
  await agent.attempt(3)
  leaving.abort()
  await expect(waiting).rejects.toThrow()
  await expect.poll(() => agent.cancels).toHaveLength(3)

  // An upload that its sender gives up.
  const upload = httpRequest(files, { method: 'POST', headers }).on('error', () => {})
  await new Promise((sent) => upload.write(Buffer.alloc(16 * 2 ** 20), sent))
  upload.destroy()
  await expect.poll(() => server.output).toContain('cut short')

  // A stop with a stream open.
  await gateway.watch('/events')
  server.child.kill('SIGTERM')
  expect(await server.closed, server.output).toBe(0)
  // None of this was a fault, to the gateway or to the framework.
  expect(server.output).not.toMatch(/"level":"error"|overloaded|aborted|^\s+at /im)
}

it('Hono', async () => {
  const hono = await app()
  await checkRecipe(hono, await hono.serve('--import', 'tsx', 'hono.ts'))
})

it('Fastify, with a WebSocket too', async () => {
  const fastify = await app()
  const server = await fastify.serve('--import', 'tsx', 'fastify.ts')
  const socket = await openSocket(fastify.url, { token: fastify.token })
  await socket.until(socket.start({ agent_id: 'helper' }), 'completed')
  await checkRecipe(fastify, server)
})

it('Next.js, whose build opens no gateway', { timeout: 180_000 }, async () => {
  const next = await app()
  // Next.js bundles a linked package, whatever its configuration says.
  const installed = join(next.folder, 'node_modules/paperclip-protocol')
  rmSync(installed)
  for (const part of ['package.json', 'dist']) {
    cpSync(join(ROOT, part), join(installed, part), { recursive: true })
  }
  // No look for upgrades, and no work that a test has no use for. The other packages are linked from outside the project.
  const forTest = `experimental: { agentUpgrade: false, cpus: 1, turbopackMinify: false, turbopackSourceMaps: false, turbopackFileSystemCacheForBuild: false }, turbopack: { root: '/' }, typescript: { ignoreBuildErrors: true },`
  next.write('next.config.ts', codeOf(PAGE, '// next.config.ts').replace('{', `{ ${forTest}`))

  const build = next.node(NEXT, 'build')
  expect(await build.closed, build.output).toBe(0)
  expect(existsSync(join(next.folder, 'runs.db'))).toBe(false)
  // SQLite takes one gateway, so this works only if the route and instrumentation.ts share theirs.
  const server = await next.serve(NEXT, 'start', '-H', '127.0.0.1', '-p', String(next.port))
  await checkRecipe(next, server)
})
