/** Opens a Redis store as one side of a copy. */
import { messageOf } from '../../../protocol/failures.js'
import { StartupError } from '../../startup-error.js'
import type { CopySource, CopyTarget, Transfer } from '../copy/records.js'
import { noSuchSource, notEmpty, unfinishedCopy } from '../copy/refusals.js'
import type { RedisSettings } from '../index.js'
import { COPY_MARK, FORMAT } from './migrations.js'
import { inspectServer, storeName } from './server.js'
import { TransferClient } from './transfer-client.js'
import { countRecords, readRecords } from './transfer-reader.js'
import { writeRecords } from './transfer-writer.js'

/** The keys of a gateway that has taken no run. Any other may be another store's, or another program's. */
const UNUSED = /^((format|generation|count|served|agents|values|counters)$|(value|counters|bull):)/

export function redisTransfer(settings: RedisSettings): Transfer {
  const name = storeName(settings)

  async function open<Side>(prepare: (client: TransferClient, name: string) => Promise<Side>) {
    const client = new TransferClient(settings, name)
    try {
      await client.open()
      return { ...(await prepare(client, name)), close: () => client.close() }
    } catch (cause) {
      client.close()
      if (cause instanceof StartupError) throw cause
      const message = `The store ${name} cannot be used: ${messageOf(cause).replace(/\.$/, '')}. Check the server's memory and its ACL.`
      throw new StartupError(message, { cause })
    }
  }

  return {
    name,
    async identity() {
      const { serverId } = await inspectServer(settings, 'copy')
      const database = Number(new URL(settings.url).pathname.slice(1))
      return `redis ${serverId} ${database} ${settings.prefix}`
    },
    openSource: () => open(asSource),
    openTarget: () => open(asTarget),
  }
}

async function asSource(client: TransferClient, name: string): Promise<Omit<CopySource, 'close'>> {
  const { redis, prefix } = client
  const [format, migration] = await redis.mget(`${prefix}format`, `${prefix}migration`)
  if (format === null) throw noSuchSource(name)
  if (format === COPY_MARK) throw unfinishedCopy(name)
  const format1 = format === '1' || (format === '2' && migration !== null)
  return { total: await countRecords(client), records: () => readRecords(client, format1) }
}

async function asTarget(client: TransferClient, name: string): Promise<Omit<CopyTarget, 'close'>> {
  const { redis, prefix } = client
  if ((await redis.get(`${prefix}format`)) !== COPY_MARK) {
    for await (const keys of client.keys('')) {
      if (!keys.every((key) => UNUSED.test(key))) throw notEmpty(name)
    }
    await redis.set(`${prefix}format`, COPY_MARK)
  }
  for await (const keys of client.keys('')) {
    const left = keys.filter((key) => key !== 'format').map((key) => prefix + key)
    if (left.length > 0) await redis.unlink(left)
  }
  return {
    write: (batch) => writeRecords(client, batch),
    async finish() {
      const mark = await redis.set(`${prefix}format`, FORMAT, 'XX')
      if (!mark) throw new Error('Redis has lost its keys')
    },
  }
}
