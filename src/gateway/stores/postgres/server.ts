/** Judging whether a PostgreSQL server is fit to hold runs. */
import pTimeout from 'p-timeout'
import type pg from 'pg'
import { StartupError } from '../../startup-error.js'
import { certificateAdvice, inBrief, type Findings } from '../fitness.js'
import type { PostgresSettings } from '../index.js'
import { CONNECT_MS, sqlStateOf, withClient } from './client.js'
import { FORMAT, readStamps, unknownFormat } from './migrations.js'
import { FACTS, MORE_CONNECTIONS, obstacleIn, weaknessesIn, type Facts } from './requirements.js'

const SIGN_IN = 'Check the user and password in store.url.'
const NO_DATABASE = 'Create that database, or correct its name in store.url.'
const FOREIGN_TABLES = "The schema holds another program's tables, so change store.schema."

/** The next step for an error of the server, by its SQLSTATE. */
const BY_STATE: Record<string, string> = {
  '28P01': SIGN_IN,
  '28000': 'Check the user and sslmode in store.url, and that pg_hba.conf admits this machine.',
  '3D000': NO_DATABASE,
  '42501':
    'Grant the role in store.url CONNECT on the database, and make it the owner of the schema.',
  '42703': FOREIGN_TABLES,
  '42P07': FOREIGN_TABLES,
  '53100': 'Free some space on its disk.',
  '53300': MORE_CONNECTIONS,
  '57P03': 'Try again when it has started.',
}
/** The driver and PgBouncer tell theirs apart only in words. */
const BY_WORDS: [RegExp, string][] = [
  [/SASL|password|no such user/, SIGN_IN],
  [/no such database/, NO_DATABASE],
  [/no more connections/, "Raise the pooler's max_client_conn."],
  [/does not support SSL/, 'Turn its ssl setting on, or take sslmode out of store.url.'],
  [/SSL required/, 'Add sslmode=verify-full to store.url.'],
  [/ENOENT|EACCES|sslrootcert/, 'Correct the certificate files that store.url names.'],
]

/** The address may hold a password. */
const nameOf = (url: string): string => `PostgreSQL at ${new URL(url).host}`

/** Words any failure to reach or prepare the store, with the next step. */
export function cannotUse(url: string, cause: unknown): StartupError {
  if (cause instanceof StartupError) return cause
  const why = inBrief(cause)
  const trust = "Add sslrootcert to store.url, with the file of its authority's certificate."
  const fix =
    BY_STATE[sqlStateOf(cause)] ??
    certificateAdvice(cause, trust) ??
    BY_WORDS.find(([words]) => words.test(why))?.[1] ??
    'Start it, or correct store.url.'
  return new StartupError(`${nameOf(url)} cannot be used: ${why}. ${fix}`, { cause })
}

/** Looks at the server, and changes nothing. Throws a StartupError if it cannot be used. */
export async function inspectServer(settings: PostgresSettings): Promise<Findings> {
  const patience = { milliseconds: CONNECT_MS, message: `no answer in ${CONNECT_MS} ms` }
  try {
    return await withClient(settings.url, (client) => pTimeout(inspect(client, settings), patience))
  } catch (cause) {
    throw cannotUse(settings.url, cause)
  }
}

async function inspect(client: pg.Client, { url, schema }: PostgresSettings): Promise<Findings> {
  const refusal = (why: string) => new StartupError(`${nameOf(url)} cannot be used: ${why}`)
  const { processID } = client as pg.Client & { processID: number }
  const facts = (await client.query<Facts>(FACTS, [schema, processID])).rows[0]!
  const obstacle = obstacleIn(facts, schema)
  if (obstacle) throw refusal(obstacle)

  const format = (await readStamps(client, schema))?.format ?? FORMAT
  if (format > FORMAT) throw refusal(unknownFormat(schema, format))
  return { weaknesses: weaknessesIn(facts, nameOf(url)), needsUpgrade: format < FORMAT }
}
