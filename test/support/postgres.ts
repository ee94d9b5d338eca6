/** A real PostgreSQL on loopback. It needs no test runner. */
import { execFileSync } from 'node:child_process'
import { appendFileSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import pg from 'pg'
import { freePort } from './free-port.js'
import {
  copyForServer,
  postgresFolder,
  runProgram,
  serverFolder,
  startServer,
} from './postgres-programs.js'
import { template } from './postgres-template.js'

export type Settings = Record<string, string | number>
export type Postgres = Awaited<ReturnType<typeof startPostgres>>

/** For tests. What is committed still outlives a crash of the server, though not of the machine. */
export const QUICK: Settings = { fsync: 'off', shared_buffers: '32MB' }

/** Runs SQL on a connection of its own, and gives the rows. */
export async function query(url: string, text: string, values?: unknown[]): Promise<any[]> {
  const client = new pg.Client(url).on('error', () => {})
  await client.connect()
  try {
    return (await client.query(text, values)).rows
  } finally {
    await client.end()
  }
}

/** The same address, through a proxy. */
export const withPort = (url: string, port: number | string): string =>
  Object.assign(new URL(url), { port }).href

interface Options {
  /** Changes to PostgreSQL's defaults. */
  settings?: Settings
  /** Serves TLS with these files. */
  tls?: { key: string; cert: string }
  /** The `adminUrl` of a primary, which this server is to follow. */
  standbyOf?: string
  onLog?: (line: string) => void
}

export async function startPostgres({ settings, tls, standbyOf, onLog }: Options = {}) {
  const [folder, port, { data, password }] = [serverFolder(), await freePort(), await template()]
  if (standbyOf) {
    const backup = '-D data --write-recovery-conf --checkpoint fast --no-sync --no-manifest -d'
    await runProgram('pg_basebackup', [...backup.split(' '), standbyOf], folder)
  } else await copyForServer(data, join(folder, 'data'))
  if (tls) {
    await copyForServer(tls.key, join(folder, 'data/server.key'))
    await copyForServer(tls.cert, join(folder, 'data/server.crt'))
  }
  const lines = Object.entries({ ssl: tls ? 'on' : 'off', ...settings })
  appendFileSync(
    join(folder, 'data/postgresql.conf'),
    lines.map(([name, value]) => `${name} = '${value}'\n`).join(''),
  )

  const args = ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', '']
  const launch = () =>
    startServer(
      join(postgresFolder!, 'postgres'),
      args,
      folder,
      /ready to accept .*connections/,
      onLog,
    )
  let server = await launch()
  const isRunning = () => server.child.exitCode === null && server.child.signalCode === null

  /** Signals the processes that serve, and leaves their parent paused so that it starts no more. */
  function signalChildren(signal: NodeJS.Signals) {
    if (!isRunning()) return
    server.child.kill('SIGSTOP')
    for (const pid of childrenOf(server.child.pid!)) process.kill(pid, signal)
  }
  async function end(signal: NodeJS.Signals) {
    server.child.kill(signal)
    server.child.kill('SIGCONT')
    await server.exited
  }
  function crash() {
    signalChildren('SIGKILL')
    return end('SIGQUIT')
  }

  const urlFor = (role: string) => `postgres://${role}:${password}@127.0.0.1:${port}/paperclip`
  const adminUrl = urlFor('postgres')
  const sql = (text: string, values?: unknown[]) => query(adminUrl, text, values)
  return {
    ...{ port, password, folder, adminUrl, sql, crash },
    /** For the role that owns the database, and has no other right. */
    url: urlFor('paperclip'),
    pids: () => [server.child.pid!, ...childrenOf(server.child.pid!)],
    /** Starts it again, on the same port and files. */
    start: async () => void (server = await launch()),
    /** A fast shutdown, as a service manager asks for. */
    stop: () => end('SIGINT'),
    freeze: () => signalChildren('SIGSTOP'),
    thaw() {
      signalChildren('SIGCONT')
      server.child.kill('SIGCONT')
    },
    /** Changes a setting, for open sessions too. */
    async set(name: string, value: string) {
      await sql(`ALTER SYSTEM SET ${name} = '${value}'`)
      await sql('SELECT pg_reload_conf()')
      while ((await sql(`SHOW ${name}`))[0][name] !== value) continue
    },
    /** Ends it, and removes its files. */
    async close() {
      await crash()
      await rm(folder, { recursive: true, force: true })
    },
  }
}

function childrenOf(parent: number): number[] {
  const table = execFileSync('ps', ['-A', '-o', 'pid=,ppid='], { encoding: 'utf8' })
  const rows = table.split('\n').map((line) => line.trim().split(/\s+/).map(Number))
  return rows.filter(([, ppid]) => ppid === parent).map(([pid]) => pid!)
}
