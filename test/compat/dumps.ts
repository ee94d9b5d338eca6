/** A store as text, and back. Nothing here knows Paperclip's tables or keys. */
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { runMigrations } from 'bullmq'
import { Redis } from 'ioredis'
import Database from 'libsql'
import pg from 'pg'
import { query } from '../support/postgres.js'
import { postgresFolder } from '../support/postgres-programs.js'

export function dumpSqlite(path: string): string {
  const db = new Database(path)
  const rows = (sql: string) => db.prepare(sql).raw().all() as any[][]
  const lines = ['auto_vacuum', 'application_id', 'user_version'].map(
    (name) => `PRAGMA ${name} = ${rows(`PRAGMA ${name}`)[0]![0]};`,
  )
  const schema = "SELECT type, name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%'"
  for (const [type, name, sql] of rows(schema)) {
    lines.push(`${sql};`)
    if (type !== 'table') continue
    const columns = rows(`PRAGMA table_info(${name})`).map(([, column]) => `quote("${column}")`)
    for (const row of rows(`SELECT ${columns.join()} FROM ${name}`)) {
      lines.push(`INSERT INTO ${name} VALUES (${row.join(', ')});`)
    }
  }
  db.close()
  return `${lines.join('\n')}\n`
}

export function restoreSqlite(path: string, dump: string): void {
  const db = new Database(path)
  db.exec(`PRAGMA synchronous = OFF; ${dump}`)
  db.close()
}

const COMMANDS: Record<string, (redis: Redis, key: string) => Promise<unknown[][]>> = {
  string: async (redis, key) => [['SET', key, await redis.get(key)]],
  hash: async (redis, key) =>
    Object.entries(await redis.hgetall(key)).map((field) => ['HSET', key, ...field]),
  list: async (redis, key) => [['RPUSH', key, ...(await redis.lrange(key, 0, -1))]],
  set: async (redis, key) => [['SADD', key, ...(await redis.smembers(key))]],
  zset: async (redis, key) => [
    ['ZADD', key, ...(await redis.zrange(key, '0', '-1', 'WITHSCORES')).reverse()],
  ],
  stream: async (redis, key) =>
    (await redis.xrange(key, '-', '+')).map(([id, fields]) => ['XADD', key, id, ...fields]),
}

/** One command a line, as a JSON array. Keys that expire, such as locks, count as expired. */
export async function dumpRedis(url: string): Promise<string> {
  const redis = new Redis(url)
  const commands: unknown[][] = []
  for (const key of (await redis.keys('*')).sort()) {
    if ((await redis.pttl(key)) !== -1) continue
    commands.push(...(await COMMANDS[await redis.type(key)]!(redis, key)))
  }
  redis.disconnect()
  return commands.map((command) => `${JSON.stringify(command)}\n`).join('')
}

export async function restoreRedis(url: string, dump: string): Promise<void> {
  const redis = new Redis(url)
  const commands: [string, ...string[]][] = dump
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
  await Promise.all(commands.map((command) => redis.call(...command)))
  redis.disconnect()
}

/** What pg_dump says of each object, without the comments and psql commands around them. */
function objectsIn(url: string): string[] {
  const flags = '--schema=paperclip --column-inserts --on-conflict-do-nothing --no-owner --no-acl'
  const args = [...flags.split(' '), url]
  return execFileSync(join(postgresFolder!, 'pg_dump'), args, { encoding: 'utf8' })
    .split(/^--\n-- [^\n]*\n--\n/m)
    .slice(2, -1)
    .map((object) => object.replace(/^SET default_table.*$/gm, '').trim())
}

/** BullMQ's rows are in it, but its tables and functions are left to BullMQ. It empties the store. */
export async function dumpPostgres(url: string): Promise<string> {
  const objects = objectsIn(url)
  await query(url, 'DROP SCHEMA paperclip CASCADE')
  await restorePostgres(url, '')
  const bullmqs = new Set(objectsIn(url))
  const dump = `${objects.filter((object) => object && !bullmqs.has(object)).join('\n')}\n`
  // No test can set the server's clock, so claims that are timed by it count as expired.
  return dump.replace(/'\d{4}-\d\d-\d\d [\d:.]+[+-][\d:]+'/g, "'epoch'")
}

export async function restorePostgres(url: string, dump: string): Promise<void> {
  const client = new pg.Client(url)
  await client.connect()
  try {
    await runMigrations(client, 'paperclip')
    await client.query(`SET check_function_bodies = off; ${dump}`)
  } finally {
    await client.end()
  }
}
