import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { startPostgres } from '../test/support/postgres.js'
import { startRedis } from '../test/support/redis.js'
import { startSeaweed } from '../test/support/seaweedfs.js'

export interface Server {
  url: string
  process: ChildProcess
  /** Further servers that share its load. */
  peers?: Server[]
}

export type Scenario = (rig: Rig, agent: Server) => Promise<{ errors: number }>

const START_TIMEOUT_MS = 60_000
const LISTENING = /^(?=.*"msg":"listening").*"url":"([^"]+)"/m

/** Owns the benchmark's processes and files, and leaves none behind. */
export class Rig {
  readonly #root = mkdtempSync(join(tmpdir(), 'paperclip-bench-'))
  readonly #children: ChildProcess[] = []
  readonly #stops: (() => Promise<void>)[] = []

  newFolder(): string {
    return mkdtempSync(join(this.#root, 'server-'))
  }

  /** Runs Node with its output in a file, until `address` finds its URL there. */
  async start(args: string[], { env = {}, address = LISTENING } = {}): Promise<Server> {
    const logPath = join(this.newFolder(), 'log')
    const log = openSync(logPath, 'a')
    const child = spawn(process.execPath, args, {
      env: { ...process.env, ...env },
      stdio: ['ignore', log, 'inherit', 'ipc'],
    })
    closeSync(log)
    this.#children.push(child)

    const deadline = Date.now() + START_TIMEOUT_MS
    while (isRunning(child) && Date.now() < deadline) {
      const url = address.exec(readFileSync(logPath, 'utf8'))?.[1]
      if (url) return { url, process: child }
      await sleep(10)
    }
    throw new Error(`node ${args.join(' ')} did not start.\n${readFileSync(logPath, 'utf8')}`)
  }

  /** Starts one of the files in programs/. */
  startProgram(name: string, ...args: string[]): Promise<Server> {
    const path = fileURLToPath(new URL(`programs/${name}.ts`, import.meta.url))
    return this.start(['--import', import.meta.resolve('tsx'), path, ...args])
  }

  /** A Redis with an append-only file that it syncs each second. Gives its address. */
  async startRedis(): Promise<string> {
    const redis = await startRedis(this.newFolder())
    this.#stops.push(() => redis.stop())
    return redis.url
  }

  /** A PostgreSQL with its default settings. Gives its address. */
  async startPostgres(): Promise<string> {
    const postgres = await startPostgres()
    this.#stops.push(() => postgres.close())
    return postgres.adminUrl
  }

  /** A SeaweedFS with one bucket. Gives the settings for `uploads.s3`. */
  async startS3(weed: string): Promise<object> {
    const service = await startSeaweed(weed, this.newFolder())
    this.#stops.push(() => service.stop())
    return service.settings
  }

  async close(): Promise<void> {
    const exits = this.#children.filter(isRunning).map((child) => {
      child.kill('SIGKILL')
      return once(child, 'exit')
    })
    await Promise.all([...exits, ...this.#stops.map((stop) => stop())])
    rmSync(this.#root, { recursive: true, force: true })
  }
}

const isRunning = (child: ChildProcess) => child.exitCode === null && child.signalCode === null
