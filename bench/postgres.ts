/** A PostgreSQL of the benchmark's own, on loopback, with its default settings. */
import { execFileSync, spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { createServer, type AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { createInterface } from 'node:readline'

/** Debian keeps the server's programs off PATH. */
const DEBIAN = '/usr/lib/postgresql'
const NOBODY = 65534

const programs = [
  ...(process.env.PATH ?? '').split(delimiter),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []),
].find((folder) => existsSync(join(folder, 'initdb')))

export const hasPostgres = programs !== undefined

export async function startPostgres() {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address() as AddressInfo
  await once(probe.close(), 'close')

  const [cwd, password] = [mkdtempSync(join(tmpdir(), 'paperclip-postgres-')), randomUUID()]
  writeFileSync(join(cwd, 'password'), password)
  // It refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined
  if (user) chownSync(cwd, NOBODY, NOBODY)
  const options = { cwd, ...user, env: { ...process.env, LC_ALL: 'C' } }
  const setup = '-D data -U bench -E UTF8 --auth scram-sha-256 --pwfile password --no-sync'
  execFileSync(join(programs!, 'initdb'), setup.split(' '), options)

  const args = ['-D', 'data', '-h', '127.0.0.1', '-p', String(port), '-k', '']
  const server = spawn(join(programs!, 'postgres'), args, options)
  const exited = once(server, 'exit').finally(() => rmSync(cwd, { recursive: true }))
  const lines: string[] = []
  await new Promise<void>((resolve, reject) => {
    createInterface({ input: server.stderr }).on('line', (line) => {
      lines.push(line)
      if (line.includes('ready to accept connections')) resolve()
    })
    exited.then(() => reject(new Error(`PostgreSQL did not start: ${lines.join('\n')}`)), reject)
  })
  return {
    url: `postgresql://bench:${password}@127.0.0.1:${port}/bench?sslmode=disable`,
    async stop(): Promise<void> {
      server.kill('SIGQUIT')
      await exited
    },
  }
}
