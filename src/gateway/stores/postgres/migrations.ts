/** Makes the store, or brings it up to this release's format. It is one transaction, so a kill does no harm. */
import { createHash } from 'node:crypto'
import { assertSchemaCompatibility, LATEST_SCHEMA_VERSION, runMigrations } from 'bullmq'
import pg from 'pg'
import { StartupError } from '../../startup-error.js'
import { unfinishedCopy } from '../copy/refusals.js'
import type { PostgresSettings } from '../index.js'
import { withClient } from './client.js'
import { ROUTINES } from './routines/index.js'
import { TABLES } from './tables.js'

export const FORMAT = 3
/** The first makes format 3, the earliest that PostgreSQL has held. A released step never changes. */
const MIGRATIONS = [TABLES]
/** "PCLP": sets our advisory lock apart from other programs'. */
const LOCK = 0x50434c50

/** A table that a store has while `paperclip store copy` has not finished filling it. */
export const COPY_MARK = 'unfinished_copy'
/** The schema also has BullMQ's, and may have another program's. */
export const TABLE_NAMES = MIGRATIONS.join().match(/(?<=CREATE TABLE )\w+/g)!

const ROUTINES_DIGEST = createHash('sha256').update(ROUTINES).digest('base64url')

export const unknownFormat = (schema: string, format: number): string =>
  `The schema "${schema}" holds format ${format}, and this release reads format ${FORMAT}. Upgrade, or change store.schema.`

export async function hasTable(
  client: pg.ClientBase,
  schema: string,
  name: string,
): Promise<boolean> {
  const find = 'SELECT FROM pg_catalog.pg_tables WHERE schemaname = $1 AND tablename = $2'
  return (await client.query(find, [schema, name])).rowCount === 1
}

/** The store's stamps, or nothing if there is no store in the schema yet. Refuses an unfinished copy. */
export async function readStamps(
  client: pg.ClientBase,
  schema: string,
): Promise<{ format: number; routines: string } | undefined> {
  if (!(await hasTable(client, schema, 'store'))) return undefined
  if (await hasTable(client, schema, COPY_MARK)) throw unfinishedCopy(`in the schema "${schema}"`)
  const read = `SELECT format, routines FROM ${pg.escapeIdentifier(schema)}.store`
  return (await client.query<{ format: number; routines: string }>(read)).rows[0]
}

export function migrate({ url, schema }: PostgresSettings): Promise<void> {
  return withClient(url, async (client) => {
    if (await isCurrent(client, schema)) return
    // The timeout frees the lock if this gateway freezes while it has it.
    await client.query(`BEGIN ISOLATION LEVEL READ COMMITTED;
      SET LOCAL search_path = ${pg.escapeIdentifier(schema)};
      SET LOCAL idle_in_transaction_session_timeout = '30s'`)
    await migrateWithin(client, schema)
    await client.query('COMMIT')
  })
}

/** The caller supplies a transaction whose `search_path` is the schema. */
export async function migrateWithin(client: pg.Client, schema: string): Promise<void> {
  await client.query(`SELECT pg_advisory_xact_lock(${LOCK}, hashtext($1))`, [schema])
  if (!(await isCurrent(client, schema))) await upgrade(client, schema)
}

async function isCurrent(client: pg.Client, schema: string): Promise<boolean> {
  const stamps = await readStamps(client, schema)
  if (stamps && stamps.format > FORMAT) throw new StartupError(unknownFormat(schema, stamps.format))
  if (stamps?.format !== FORMAT || stamps.routines !== ROUTINES_DIGEST) return false
  return (await assertSchemaCompatibility(client, schema)) >= LATEST_SCHEMA_VERSION
}

async function upgrade(client: pg.Client, schema: string): Promise<void> {
  // Even CREATE SCHEMA IF NOT EXISTS needs a right that the schema's owner may lack.
  const found = await client.query('SELECT FROM pg_namespace WHERE nspname = $1', [schema])
  if (found.rowCount === 0) await client.query(`CREATE SCHEMA ${pg.escapeIdentifier(schema)}`)

  const stamps = await readStamps(client, schema)
  // Running gateways wait, so that none is in a routine while it is replaced.
  if (stamps) await client.query('SELECT FROM store FOR UPDATE')
  const done = stamps ? MIGRATIONS.length - (FORMAT - stamps.format) : 0
  for (const step of MIGRATIONS.slice(done)) await client.query(step)
  await client.query(ROUTINES)
  await client.query('UPDATE store SET format = $1, routines = $2', [FORMAT, ROUTINES_DIGEST])

  // BullMQ would begin a transaction of its own, and create the schema.
  const query = (text: string, values?: readonly unknown[]) =>
    /^(BEGIN|COMMIT|ROLLBACK)$|^CREATE SCHEMA /.test(text)
      ? Promise.resolve({ rows: [] })
      : client.query(text, values as unknown[])
  await runMigrations({ query }, schema)
}
