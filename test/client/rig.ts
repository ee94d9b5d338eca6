import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, afterEach, beforeAll, beforeEach, expect, vi } from 'vitest'
import { AgentError, createAgent, serveHttp } from '../../src/agent/index.js'
import { createClient, type Client, type ClientOptions } from '../../src/client/index.js'
import { createGateway } from '../../src/gateway/index.js'
import { cuttingProxy } from '../support/cutting-proxy.js'
import { writer } from './contract.js'

export const PLACES = ['Node', 'a page'] as const

/** A real agent and gateway for the suite, and a new proxy in front of them for each test. */
export function useRig(place: (typeof PLACES)[number]) {
  const held = new Map<string, { starts: number; signal: AbortSignal; release(): void }>()
  let stutters = 0
  let keys = 0
  const agent = createAgent(writer, {
    async greet({ name }, run) {
      run.progress(50)
      run.emit('drafted', { words: 2 })
      return { greeting: `Hello, ${name}` }
    },
    async hold({ key }, run) {
      run.delta('before')
      await new Promise<void>((release) => {
        held.set(key, { starts: (held.get(key)?.starts ?? 0) + 1, signal: run.signal, release })
        run.signal.addEventListener('abort', () => release())
      })
      run.delta(' after')
      return key
    },
    async stutter(_input, run) {
      if (stutters++ % 2) return run.delta('Hello')
      run.progress(60)
      run.delta('Hel')
      const retry_strategy = { type: 'exponential_backoff', base_delay_ms: 1 } as const
      throw new AgentError('The model dropped out.', { retry_strategy })
    },
    async refuse() {
      throw new AgentError('No such file.', { code: 'file_missing' })
    },
    async count({ to }, run) {
      for (let number = 1; number <= to; number++) {
        run.delta(`${number}é,`)
        await sleep(1)
      }
      return to
    },
  })

  const rig = {
    held,
    url: '',
    proxy: undefined as unknown as Awaited<ReturnType<typeof cuttingProxy>>,
    page: new EventTarget(),
    client: (options: ClientOptions = {}) => createClient({ url: rig.proxy.url, ...options }),
    key: () => `key-${++keys}`,
    /** A run that has streamed "before" to the client and waits for `release`. */
    async holding(client: Client, options = {}) {
      const key = rig.key()
      const run = client.start(writer, 'hold', { key }, options)
      await expect.poll(() => run.state.text).toBe('before')
      return { run, handler: held.get(key)! }
    },
  }

  let stop: () => Promise<void>
  beforeAll(async () => {
    const folder = await mkdtemp(join(tmpdir(), 'paperclip-client-'))
    const served = await serveHttp(agent, { port: 0 })
    const config = {
      server: { heartbeat_ms: 100 },
      paperclip: { handshake_timeout_ms: 30_000, timeout_ms: 60_000 },
      store: { type: 'sqlite', path: join(folder, 'runs.db') },
      agents: { writer: { type: 'http', url: served.url } },
    }
    const gateway = await createGateway(config as any, { log: { write() {} } })
    rig.url = await gateway.listen({ port: 0 })
    stop = async () => {
      await gateway.close()
      await served.close()
      await rm(folder, { recursive: true })
    }
  })
  beforeEach(async () => {
    rig.proxy = await cuttingProxy(rig.url)
    if (place === 'Node') return
    rig.page = new EventTarget()
    vi.stubGlobal('location', new URL(rig.proxy.url))
    vi.stubGlobal('addEventListener', rig.page.addEventListener.bind(rig.page))
  })
  afterEach(async () => {
    held.forEach(({ release }) => release())
    vi.unstubAllGlobals()
    await rig.proxy.close()
  })
  afterAll(() => stop())
  return rig
}
