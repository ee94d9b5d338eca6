/** How a connection to PostgreSQL is made. */
import pg from 'pg'

export const CONNECT_MS = 5_000
/** A gateway has up to this many connections for reads and for BullMQ. */
export const POOL_SIZE = 5
/** With the one for its commits. */
export const CONNECTIONS = POOL_SIZE + 1

const types = new pg.TypeOverrides()
// No number in the store comes near 2^53.
types.setTypeParser(pg.types.builtins.INT8, Number)

/** It sets nothing that lasts for a session, since a pooler may give each statement another one. */
export function clientConfig(url: string): pg.ClientConfig {
  const address = new URL(url)
  // So that `sslmode` means what it does to psql.
  address.searchParams.set('uselibpqcompat', 'true')
  return {
    connectionString: address.href,
    fallback_application_name: 'paperclip',
    connectionTimeoutMillis: CONNECT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    types,
  }
}

/** Does some work on a connection of its own. */
export async function withClient<Result>(
  url: string,
  work: (client: pg.Client) => Promise<Result>,
): Promise<Result> {
  const client = new pg.Client(clientConfig(url)).on('error', () => {})
  try {
    await client.connect()
    return await work(client)
  } finally {
    void client.end()
  }
}

/** The five characters by which the server names an error, if it came from the server. */
export const sqlStateOf = (error: unknown): string =>
  (error instanceof pg.DatabaseError && error.code) || ''
