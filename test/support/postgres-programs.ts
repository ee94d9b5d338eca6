/** Finding PostgreSQL's programs, and running them as a user that they accept. */
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { promisify } from 'node:util'

/** Debian keeps the server's programs off PATH. */
const DEBIAN = '/usr/lib/postgresql'
const NOBODY = 65534

const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => +b - +a) : []

const initdb = [
  ...(process.env.PATH ?? '').split(delimiter),
  ...versions.map((version) => join(DEBIAN, version, 'bin')),
]
  .map((folder) => join(folder, 'initdb'))
  .find(existsSync)

export const postgresFolder = initdb && dirname(realpathSync(initdb))

/** PostgreSQL and PgBouncer refuse to run as root. */
export const serverUser = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined
const options = { ...serverUser, env: { PATH: process.env.PATH, LC_ALL: 'C' } }

export const exec = promisify(execFile)

/** An empty folder that the programs may write to. */
export function serverFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'paperclip-postgres-'))
  if (serverUser) chownSync(folder, NOBODY, NOBODY)
  return folder
}

/** Copies a file or a folder for the programs to own. */
export async function copyForServer(from: string, to: string): Promise<void> {
  await exec('cp', ['-Rp', from, to])
  if (serverUser) await exec('chown', ['-R', `${NOBODY}:${NOBODY}`, to])
}

export async function runProgram(name: string, args: string[], cwd: string, input = '') {
  const running = exec(join(postgresFolder!, name), args, { ...options, cwd })
  running.child.stdin!.on('error', () => {}).end(input)
  return (await running).stdout
}

/** Starts a server, and waits until it logs a line that matches `ready`. */
export async function startServer(
  path: string,
  args: string[],
  cwd: string,
  ready: RegExp,
  onLog?: (line: string) => void,
) {
  const child = spawn(path, args, { ...options, cwd, stdio: ['ignore', 'ignore', 'pipe'] })
  const exited = once(child, 'exit')
  const lines: string[] = []
  await new Promise<void>((resolve, reject) => {
    createInterface({ input: child.stderr }).on('line', (line) => {
      onLog?.(line)
      if (lines.push(line) > 20) lines.shift()
      if (ready.test(line)) resolve()
    })
    exited.then(() => reject(new Error(`${path} did not start: ${lines.join('\n')}`)), reject)
  })
  return { child, exited }
}
