import { execFile, spawn, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { resolve } from 'node:path'
import { promisify } from 'node:util'
import { clip } from '../../protocol/json.js'
import { LineSplitter } from '../../protocol/lines.js'
import type { BackendHost } from './backend.js'
import { within } from '../within.js'
import { SharedPause } from './shared-pause.js'
import { logStderr, MAX_LOG_LINE } from './stderr-log.js'

const INHERITED =
  /^(PATH|PATHEXT|HOME|USER|LOGNAME|SHELL|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|TE?MP|SYSTEMROOT|USERPROFILE)$/i
/** How long a child gets to exit after its stdin closes, and again after SIGTERM. */
const EXIT_MS = 1_000
/** How long the last lines of a child that has exited may take to arrive. */
const DRAIN_MS = 250

export interface CommandSettings {
  command: string[]
  env?: Record<string, string>
  cwd?: string
}

interface ChildHandlers {
  line(line: string): void
  /** It wrote a line past the limit, of which this is the start and end. It is being killed. */
  oversize(excerpt: string): void
  /** Called once, after its last line. */
  exited(why: string): void
}

/** An agent's process, spoken to in lines. Whatever it starts ends when it does. */
export class Child {
  /** Pauses the reading of its stdout. */
  readonly output = new SharedPause((paused) => this.#setPaused(paused))
  /** The end of what it has written to stderr. */
  readonly stderrTail: () => string
  readonly #process: ChildProcessWithoutNullStreams
  readonly #exited: Promise<void>
  /** Its output has ended or been cut off, so it can answer nothing more. */
  #mute = false
  /** Its group has been killed, and its id may soon be another process's. */
  #gone = false
  #pauseMark = false

  constructor(settings: CommandSettings, host: BackendHost, handlers: ChildHandlers) {
    const [program, ...args] = settings.command
    const basics = Object.entries(process.env).filter(([name]) => INHERITED.test(name))
    const cwd = resolve(host.directory, settings.cwd ?? '.')
    const child = (this.#process = spawn(program!, args, {
      cwd,
      env: { ...Object.fromEntries(basics), PYTHONUNBUFFERED: '1', ...settings.env },
      // A group of its own: one signal reaches its descendants, and Ctrl-C reaches only the gateway.
      detached: process.platform !== 'win32',
      windowsHide: true,
    }))

    const lines = new LineSplitter(host.maxMessageBytes, (line) => handlers.line(line))
    child.stdout.on('data', (chunk: Buffer) => {
      if (lines.push(chunk)) return
      this.#mute = true
      child.stdout.destroy()
      const pieces = lines.unfinished
      handlers.oversize(Buffer.concat([...pieces.slice(0, 2), pieces.at(-1)!]).toString())
      this.kill()
    })
    child.stdout.on('end', () => {
      this.#mute = true
      lines.end()
      setTimeout(() => this.kill(), EXIT_MS).unref()
    })
    this.stderrTail = logStderr(child.stderr, host.log)
    // A failed write means that the child is going, which `exited` reports.
    child.stdin.on('error', () => {})

    const drained = new Promise((done) => child.once('close', done))
    this.#exited = new Promise<string>((done) => {
      child.once('exit', (code, signal) => done(`exited with ${signal ?? `code ${code}`}`))
      child.on('error', (error) => done(`could not be started in ${cwd}: ${error.message}`))
    }).then(async (why) => {
      this.kill()
      this.#gone = true
      this.output.keepOpenFor('its last lines', true)
      await within(DRAIN_MS, drained)
      child.stdout.destroy()
      child.stderr.destroy()
      handlers.exited(`"${program}" ${why}`)
    })
  }

  /** Whether a message written now could be answered. */
  get writable(): boolean {
    const { pid, stdin } = this.#process
    return pid !== undefined && stdin.writable && !this.#mute && !this.#gone
  }

  /** Gives the length of the line. */
  write(message: object, written?: () => void): number {
    const line = `${JSON.stringify(message)}\n`
    this.#process.stdin.write(line, (error) => error ?? written?.())
    return line.length
  }

  /** Whether its output has been paused at any time since the last call. */
  takePauseMark(): boolean {
    const marked = this.#pauseMark
    this.#pauseMark = this.output.paused
    return marked
  }

  kill(signal: NodeJS.Signals = 'SIGKILL'): void {
    const { pid } = this.#process
    if (pid === undefined || this.#gone) return
    if (!signalProcess(-pid, signal)) this.#process.kill(signal)
  }

  /** Asks the child to exit, then insists. Resolves when it and its descendants are gone. */
  async stop(): Promise<void> {
    this.output.keepOpenFor('its last lines', true)
    const descendants = this.#gone ? [] : await descendantsOf(this.#process.pid)
    this.#process.stdin.end()
    await within(EXIT_MS, this.#exited)
    this.kill('SIGTERM')
    await within(EXIT_MS, this.#exited)
    this.kill()
    // These include any that left the child's group.
    for (const pid of descendants) signalProcess(pid, 'SIGKILL')
    await this.#exited
  }

  #setPaused(paused: boolean): void {
    this.#pauseMark ||= paused
    if (paused) this.#process.stdout.pause()
    else this.#process.stdout.resume()
  }
}

/** Logs a line of a child's output that is no message. */
export function logStray({ log }: BackendHost, line: string): void {
  log.info({ stream: 'stdout' }, clip(line, MAX_LOG_LINE))
}

function signalProcess(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal)
  } catch {
    return false
  }
}

/** Empty where there is no `ps`, which leaves the process group to do the work. */
async function descendantsOf(root: number | undefined): Promise<number[]> {
  const table = await promisify(execFile)('ps', ['-A', '-o', 'pid=,ppid=']).catch(() => undefined)
  const rows = (table?.stdout ?? '').trim().split('\n')
  const pairs = rows.map((row) => row.trim().split(/\s+/).map(Number))
  const family = root === undefined ? [] : [root]
  for (const parent of family) {
    for (const [pid, ppid] of pairs) if (ppid === parent) family.push(pid!)
  }
  return family.slice(1)
}
