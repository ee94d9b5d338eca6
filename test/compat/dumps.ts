/** A store as text, and back. Nothing here knows Paperclip's tables or keys. */
import { Redis } from 'ioredis'
import Database from 'libsql'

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
