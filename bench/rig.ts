import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'

export interface Server {
  url: string
  process: ChildProcess
}

export type Scenario = (rig: Rig, agent: Server) => Promise<{ errors: number }>

const START_TIMEOUT_MS = 60_000

/** Owns the benchmark's processes and files, and leaves none behind. */
export class Rig {
  readonly #root = mkdtempSync(join(tmpdir(), 'paperclip-bench-'))
  readonly #children: ChildProcess[] = []

  newFolder(): string {
    return mkdtempSync(join(this.#root, 'server-'))
  }

  /** Runs Node with its output in a file, until it logs `{"msg":"listening","url":…}` there. */
  async start(args: string[]): Promise<Server> {
    const logPath = join(this.newFolder(), 'log')
    const log = openSync(logPath, 'a')
    const child = spawn(process.execPath, args, { stdio: ['ignore', log, 'inherit', 'ipc'] })
    closeSync(log)
    this.#children.push(child)

    const deadline = Date.now() + START_TIMEOUT_MS
    while (isRunning(child) && Date.now() < deadline) {
      const line = /^.*"msg":"listening".*\n/m.exec(readFileSync(logPath, 'utf8'))?.[0]
      if (line) return { url: (JSON.parse(line) as { url: string }).url, process: child }
      await sleep(50)
    }
    throw new Error(`node ${args.join(' ')} did not start.\n${readFileSync(logPath, 'utf8')}`)
  }

  /** Starts one of the files in programs/. */
  startProgram(name: string, ...args: string[]): Promise<Server> {
    const path = fileURLToPath(new URL(`programs/${name}.ts`, import.meta.url))
    return this.start(['--import', import.meta.resolve('tsx'), path, ...args])
  }

  async close(): Promise<void> {
    const exits = this.#children.filter(isRunning).map((child) => {
      child.kill('SIGKILL')
      return once(child, 'exit')
    })
    await Promise.all(exits)
    rmSync(this.#root, { recursive: true, force: true })
  }
}

const isRunning = (child: ChildProcess) => child.exitCode === null && child.signalCode === null
