import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { freePort } from './free-port.js'
import { serverFolder, startServer } from './postgres-programs.js'
import { withPort, type Postgres } from './postgres.js'
import { findProgram } from './programs.js'

export const pgbouncer = findProgram('pgbouncer')

/** A PgBouncer in transaction mode, until the test ends. Gives the address that goes through it. */
export async function throughPgBouncer(postgres: Postgres): Promise<string> {
  const [folder, port] = [serverFolder(), await freePort()]
  writeFileSync(join(folder, 'users.txt'), `"paperclip" "${postgres.password}"\n`)
  // The reset after each transaction makes any reliance on a session fail at once, not by chance.
  const settings = `[databases]
paperclip = host=127.0.0.1 port=${postgres.port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = transaction
default_pool_size = 3
server_reset_query_always = 1
`
  writeFileSync(join(folder, 'pgbouncer.ini'), settings)
  const { child, exited } = await startServer(pgbouncer!, ['pgbouncer.ini'], folder, /process up/)
  onTestFinished(async () => {
    child.kill('SIGKILL')
    await exited
    rmSync(folder, { recursive: true })
  })
  return withPort(postgres.url, port)
}
