import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, type AddressInfo } from 'node:net'
import { homedir, tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

export const TOKEN = 'ZQ-openclaw-test-token-5f1c9a7e'
export const START_MS = 400_000
export const EXAMPLE = join(import.meta.dirname, '../../../examples/configs/openclaw')

const INSTALL = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'paperclip/openclaw')

/** In CI a missing OpenClaw is a failure, never a skip. */
export function isInstalled() {
  if (existsSync(join(INSTALL, 'installed'))) return true
  if (process.env.CI) throw new Error('OpenClaw is not installed. See .ci/openclaw.')
  console.warn('OpenClaw is not installed: skipping the tests that need it. See .ci/openclaw.')
  return false
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** The ready configuration, with a model, a port and a folder, and no way out of this machine. */
function configure(folder: string, port: number, modelUrl: string) {
  const config = JSON.parse(readFileSync(join(EXAMPLE, 'openclaw.json'), 'utf8'))
  config.gateway.port = port
  config.agents.defaults.workspace = join(folder, 'workspace')
  config.agents.defaults.model = { primary: 'scripted/model' }
  const scripted = {
    api: 'openai-completions',
    baseUrl: `${modelUrl}/v1`,
    apiKey: 'none',
    models: [{ id: 'model', name: 'model', contextWindow: 100_000, input: ['text', 'image'] }],
  }
  return {
    ...config,
    models: { mode: 'replace', catalogRefresh: { enabled: false }, providers: { scripted } },
    // No setting stops OpenClaw from fetching its plugin feed, so the proxy refuses it.
    proxy: { proxyUrl: modelUrl },
    plugins: { enabled: false },
    logging: { file: join(folder, 'openclaw.log') },
  }
}

/** The real OpenClaw gateway, on its own Node, from empty state. */
export async function launchOpenClaw(modelUrl: string) {
  const folder = mkdtempSync(join(tmpdir(), 'paperclip-openclaw-'))
  const write = (path: string, text: string) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), text)
  }
  const port = await freePort()
  const url = `http://127.0.0.1:${port}`
  write('openclaw.json', JSON.stringify(configure(folder, port, modelUrl)))
  // Left to itself, OpenClaw retries a failing model for over a minute.
  write('state/agents/main/agent/settings.json', '{"retry":{"provider":{"maxRetries":0}}}')
  write('workspace/note.txt', 'The kettle is in the shed.')

  const program = join(INSTALL, 'node_modules/openclaw/openclaw.mjs')
  const child = spawn(join(INSTALL, 'node/bin/node'), [program, 'gateway'], {
    cwd: folder,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: {
      PATH: `${join(INSTALL, 'node/bin')}:/usr/bin:/bin`,
      HOME: folder,
      TMPDIR: folder,
      DO_NOT_TRACK: '1',
      OPENCLAW_CONFIG_PATH: join(folder, 'openclaw.json'),
      OPENCLAW_STATE_DIR: join(folder, 'state'),
      OPENCLAW_GATEWAY_TOKEN: TOKEN,
      OPENCLAW_DISABLE_BONJOUR: '1',
      OPENCLAW_EXEC_SHELL_SNAPSHOT: '0',
      OPENCLAW_NO_AUTO_UPDATE: '1',
      OPENCLAW_NO_RESPAWN: '1',
      OPENCLAW_OFFLINE: '1',
      OPENCLAW_SKIP_CHANNELS: '1',
    },
  })
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))
  const exited = once(child, 'exit')
  const running = () => child.exitCode === null && child.signalCode === null

  return {
    url,
    write,
    async ready() {
      const deadline = Date.now() + START_MS
      while (!(await fetch(`${url}/readyz`).catch(() => undefined))?.ok) {
        if (!running() || Date.now() > deadline)
          throw new Error(`OpenClaw did not start:\n${output}`)
        await sleep(500)
      }
    },
    /** Kills it and its own children. */
    async stop() {
      if (running()) process.kill(-child.pid!, 'SIGKILL')
      await exited
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
    },
  }
}
