/** What the store needs of a PostgreSQL server and of its role, judged by what the server reports. */
import pg from 'pg'
import type { Weakness } from '../fitness.js'
import { CONNECTIONS } from './client.js'

const OLDEST_VERSION = 15

interface ConnectionLimit {
  name: string
  /** Negative if there is no limit. */
  most: number
  /** By others than the connection that asks. */
  taken: number
}

export interface Facts {
  settings: Record<string, string>
  role: string
  database: string
  replica: boolean
  /** Whether a pooler stands in front, which shares its connections among gateways. */
  pooled: boolean
  /** In the schema, or if that is missing, in the database. */
  may_create: boolean
  schema_exists: boolean
  /** The owner of the store's tables, if the role does not have that owner's rights. */
  other_owner: string | null
  limits: ConnectionLimit[]
}

/** It takes the schema, and the process id given at sign-in, which a pooler makes up. Old servers can answer it. */
export const FACTS = `
WITH others AS (
  SELECT usename, datname FROM pg_stat_activity
  WHERE usename IS NOT NULL AND datname IS NOT NULL AND pid <> pg_backend_pid()
), own AS (SELECT oid FROM pg_namespace WHERE nspname = $1)
SELECT (SELECT json_object_agg(name, setting) FROM pg_settings) AS settings,
  current_user AS role, current_database() AS database, pg_is_in_recovery() AS replica,
  pg_backend_pid() <> $2 AS pooled, EXISTS (SELECT FROM own) AS schema_exists,
  coalesce(
    (SELECT has_schema_privilege(oid, 'USAGE') AND has_schema_privilege(oid, 'CREATE') FROM own),
    has_database_privilege(current_database(), 'CREATE')) AS may_create,
  (SELECT tableowner FROM pg_tables
    WHERE schemaname = $1 AND tablename = 'store' AND NOT pg_has_role(tableowner, 'USAGE')) AS other_owner,
  (SELECT json_agg(limits) FROM (
    SELECT 'max_connections' AS name, (SELECT count(*) FROM others) AS taken,
      current_setting('max_connections')::integer - (SELECT sum(setting::integer) FROM pg_settings
        WHERE name IN ('superuser_reserved_connections', 'reserved_connections')) AS most
    UNION ALL
    SELECT 'the role''s CONNECTION LIMIT', (SELECT count(*) FROM others WHERE usename = rolname), rolconnlimit
    FROM pg_roles WHERE rolname = session_user AND NOT rolsuper
    UNION ALL
    SELECT 'the database''s CONNECTION LIMIT', (SELECT count(*) FROM others WHERE datname = db.datname), datconnlimit
    FROM pg_database db WHERE datname = current_database()) limits) AS limits`

export const MORE_CONNECTIONS = `Allow ${CONNECTIONS} connections for each gateway, or put PgBouncer in front.`

const limitsIn = ({ pooled, limits }: Facts): ConnectionLimit[] =>
  pooled ? [] : limits.filter(({ most }) => most >= 0)

/** Why the store cannot work there, and the next step. */
export function obstacleIn(facts: Facts, schema: string): string | undefined {
  const { settings } = facts
  const [role, database, ownSchema] = [facts.role, facts.database, schema].map(pg.escapeIdentifier)
  const version = parseInt(settings.server_version!)
  if (version < OLDEST_VERSION) {
    return `it is version ${version}. Use PostgreSQL ${OLDEST_VERSION} or later.`
  }
  if (facts.replica) return 'it is a read-only replica. Name the primary in store.url.'
  if (settings.transaction_read_only === 'on') {
    return 'its transactions are read-only. Set default_transaction_read_only to off.'
  }
  if (settings.server_encoding !== 'UTF8') {
    return `its database has the encoding ${settings.server_encoding}. Name a UTF8 database in store.url.`
  }
  if (settings.transaction_isolation !== 'read committed') {
    return `its transactions are ${settings.transaction_isolation}. Run: ALTER ROLE ${role} SET default_transaction_isolation = 'read committed';`
  }
  if (!facts.may_create) {
    return facts.schema_exists
      ? `the role ${role} lacks USAGE or CREATE on the schema ${ownSchema}. Have an administrator run: GRANT USAGE, CREATE ON SCHEMA ${ownSchema} TO ${role};`
      : `the role ${role} may not create a schema in the database ${database}. Have an administrator run: CREATE SCHEMA ${ownSchema} AUTHORIZATION ${role};`
  }
  if (facts.other_owner !== null) {
    const owner = pg.escapeIdentifier(facts.other_owner)
    return `the store's tables belong to the role ${owner}. Name that role in store.url, or have an administrator run: GRANT ${owner} TO ${role};`
  }
  const low = limitsIn(facts).find(({ most }) => most < CONNECTIONS)
  return low && `it has too few connections: ${low.name} allows ${low.most}. ${MORE_CONNECTIONS}`
}

const HARM_IF_OFF = {
  fsync: 'a power cut can destroy the store',
  synchronous_commit: 'a crash loses runs that were acknowledged',
  autovacuum: "the store's tables grow and slow down without end",
}

export function weaknessesIn(facts: Facts, server: string): Weakness[] {
  const scarce = limitsIn(facts)
    .filter(({ most, taken }) => most - taken < CONNECTIONS)
    .map(({ name, most, taken }) => ({
      what: `${server} has too few connections left for another gateway: ${name} allows ${most}, and ${taken} are in use.`,
      fix: MORE_CONNECTIONS,
    }))
  const off = Object.entries(HARM_IF_OFF)
    .filter(([name]) => facts.settings[name] === 'off')
    .map(([name, harm]) => ({
      what: `${server} has ${name} off, so ${harm}.`,
      fix: `Set ${name} to on.`,
    }))
  return [...scarce, ...off]
}
