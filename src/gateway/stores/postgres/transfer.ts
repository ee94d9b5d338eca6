/** Opens a PostgreSQL store as one side of a copy. Either side is one transaction. */
import { setTimeout as sleep } from 'node:timers/promises'
import pg from 'pg'
import { StartupError } from '../../startup-error.js'
import type { CopySource, CopyTarget, Transfer } from '../copy/records.js'
import { inUse, noSuchSource, notEmpty } from '../copy/refusals.js'
import type { PostgresSettings } from '../index.js'
import { clientConfig, sqlStateOf } from './client.js'
import {
  COPY_MARK,
  FORMAT,
  hasTable,
  migrateWithin,
  readStamps,
  TABLE_NAMES,
  unknownFormat,
} from './migrations.js'
import { cannotUse, inspectServer } from './server.js'
import { countRecords, readRecords } from './transfer-reader.js'
import { writeRecords } from './transfer-writer.js'

/** How long to wait for the row of a gateway that may be dead to run out. */
const DEAD_GATEWAY_MS = 20_000
const POLL_MS = 100
const LOCK_NOT_AVAILABLE = '55P03'

/** A gateway that has taken no run leaves rows only in these, `named_values` and `counters`. */
const UPKEEP = ['store', 'agents', 'gateways', 'news', 'early_cancels', 'filler']
const FILLED = TABLE_NAMES.filter((table) => !UPKEEP.includes(table))

interface Opened {
  client: pg.Client
  settings: PostgresSettings
  name: string
}

export function postgresTransfer(settings: PostgresSettings): Transfer {
  const { protocol, host, pathname } = new URL(settings.url)
  const name = `${protocol}//${host}${pathname} (schema ${settings.schema})`

  async function open<Side>(prepare: (opened: Opened) => Promise<Side>) {
    const client = new pg.Client(clientConfig(settings.url)).on('error', () => {})
    const close = () => client.end()
    try {
      await client.connect()
      return { ...(await prepare({ client, settings, name })), close }
    } catch (cause) {
      await close()
      if (sqlStateOf(cause) === LOCK_NOT_AVAILABLE) throw inUse(name)
      throw cannotUse(settings.url, cause)
    }
  }

  return {
    name,
    async identity() {
      const ask = 'SELECT extract(epoch FROM pg_postmaster_start_time()), current_database()'
      const opened = await open(async ({ client }) => ({ rows: (await client.query(ask)).rows }))
      await opened.close()
      return `postgres ${JSON.stringify(opened.rows)} ${settings.schema}`
    },
    openSource: () => open(asSource),
    openTarget: () => open(asTarget),
  }
}

/** Its settings end with it, so it works behind a pooler. */
async function begin(
  { client, settings }: Opened,
  mode = 'ISOLATION LEVEL READ COMMITTED',
): Promise<void> {
  await client.query(`BEGIN ${mode}; SET LOCAL search_path = ${pg.escapeIdentifier(settings.schema)};
    SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL jit = off`)
}

/** When the rows of the gateways that may be alive run out, or '' if there are none. */
async function aliveUntil({ client, settings }: Opened): Promise<string> {
  const { rows } = await client.query<{ until: string | null }>(
    `SELECT max(alive_until)::text AS until FROM ${pg.escapeIdentifier(settings.schema)}.gateways
    WHERE alive_until > clock_timestamp()`,
  )
  return rows[0]!.until ?? ''
}

/** A gateway that was killed leaves its row. Only one that is alive renews it. */
async function checkUnused(opened: Opened): Promise<void> {
  const [first, deadline] = [await aliveUntil(opened), performance.now() + DEAD_GATEWAY_MS]
  for (let until = first; until; until = await aliveUntil(opened)) {
    if (until !== first || performance.now() > deadline) throw inUse(opened.name)
    await sleep(POLL_MS)
  }
}

async function asSource(opened: Opened): Promise<Omit<CopySource, 'close'>> {
  const { client, name } = opened
  const { schema } = opened.settings
  const stamps = await readStamps(client, schema)
  if (!stamps) throw noSuchSource(name)
  if (stamps.format > FORMAT) throw new StartupError(unknownFormat(schema, stamps.format))
  await checkUnused(opened)

  // Each commit locks this row, which changes its `xmax`.
  const version = async (): Promise<string> => {
    const ask = `SELECT xmin::text, xmax::text FROM ${pg.escapeIdentifier(schema)}.store`
    return JSON.stringify((await client.query(ask)).rows)
  }
  const before = await version()
  await begin(opened, 'ISOLATION LEVEL REPEATABLE READ READ ONLY')
  return {
    total: await countRecords(client),
    async *records() {
      yield* readRecords(client)
      await client.query('COMMIT')
      if (await aliveUntil(opened)) throw inUse(name)
      if ((await version()) !== before) throw new Error('the source changed meanwhile')
    },
  }
}

async function asTarget(opened: Opened): Promise<Omit<CopyTarget, 'close'>> {
  const { client, name } = opened
  await mark(opened)
  await begin(opened)
  // The second lock holds up any gateway that was past the mark when it was made.
  await client.query(`LOCK TABLE ${COPY_MARK} NOWAIT; SELECT FROM store FOR UPDATE`)
  if (await aliveUntil(opened)) throw inUse(name)
  // This also gives back the room that a killed copy took.
  await client.query(`TRUNCATE ${FILLED.join()}`)
  return {
    write: (batch) => writeRecords(client, batch),
    async finish() {
      await client.query(`ANALYZE ${FILLED.join()}; DROP TABLE ${COPY_MARK}; COMMIT`)
    },
  }
}

/** Makes the store and its mark in one step. */
async function mark(opened: Opened): Promise<void> {
  const { client, settings, name } = opened
  const marked = await hasTable(client, settings.schema, COPY_MARK)
  if (!marked) await inspectServer(settings)
  if (await hasTable(client, settings.schema, 'gateways')) await checkUnused(opened)
  await begin(opened)
  if (marked) await client.query(`LOCK TABLE ${COPY_MARK} NOWAIT; DROP TABLE ${COPY_MARK}`)
  await migrateWithin(client, settings.schema)
  const anyRows = FILLED.filter((table) => table !== 'named_values' && table !== 'counters')
    .map((table) => `EXISTS (SELECT FROM ${table})`)
    .join(' OR ')
  if ((await client.query(`SELECT WHERE ${anyRows}`)).rowCount) throw notEmpty(name)
  await client.query(`CREATE TABLE ${COPY_MARK} (); COMMIT`)
}
