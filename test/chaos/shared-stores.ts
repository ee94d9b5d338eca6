/** The servers that a cluster's gateways share, and what can befall them. */
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { cuttingProxy } from '../support/cutting-proxy.js'
import { exec, postgresFolder } from '../support/postgres-programs.js'
import { startPostgres, withPort } from '../support/postgres.js'
import { startRedis } from '../support/redis.js'
import type { Fault } from './system.js'

export const NODES = 3
export const TAKEOVER_MS = 2_000

export type StartStore = (folder: string) => Promise<{
  /** The `store` setting of a gateway, by its number from 0. */
  settingsOf(node: number): object
  faults: Record<string, Fault>
  close(): Promise<void>
}>

/** A fault that lasts up to 1.5 times `takeover_ms`. */
const outage = (begin: () => unknown, end: () => unknown) => async (pick: number) => {
  await begin()
  await sleep(pick * 1.5 * TAKEOVER_MS)
  await end()
}

export const redis: StartStore = async (folder) => {
  const { url, start, stop } = await startRedis(folder, ['--appendfsync', 'always'])
  return {
    settingsOf: () => ({ type: 'redis', url }),
    faults: { kill_redis: outage(stop, start) },
    close: stop,
  }
}

/** With its default settings. Each gateway reaches it through a proxy of its own. */
export const postgres: StartStore = async (folder) => {
  const onLog = (line: string) => appendFileSync(join(folder, 'postgres.log'), `${line}\n`)
  const server = await startPostgres({ onLog })
  const links = await Promise.all(Array.from({ length: NODES }, () => cuttingProxy(server.url)))
  const all = (step: 'down' | 'up') => () => links.forEach((link) => link[step]())
  return {
    settingsOf: (node) => ({
      type: 'postgres',
      url: withPort(server.url, new URL(links[node].url).port),
    }),
    faults: {
      crash_postgres: outage(server.crash, server.start),
      restart_postgres: outage(server.stop, server.start),
      cut_postgres: outage(all('down'), all('up')),
      async silence_postgres(pick) {
        const link = links[Math.floor(pick * NODES)]
        link.stall()
        await sleep((0.5 + 2.5 * ((pick * NODES) % 1)) * TAKEOVER_MS)
        link.up()
      },
    },
    async close() {
      await Promise.all(links.map((link) => link.close()))
      const dump = ['--file', join(folder, 'postgres.sql'), server.url]
      await exec(join(postgresFolder!, 'pg_dump'), dump).catch((error) => onLog(error.stderr))
      await server.close()
    },
  }
}
