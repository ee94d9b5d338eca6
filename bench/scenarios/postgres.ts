import { errorsOf } from '../contest.js'
import type { Scenario } from '../rig.js'
import { bareProxy } from '../sides/bare-proxy.js'
import { onPostgres, onRedis } from '../sides/paperclip.js'
import { raceDbos } from './durable.js'
import { race } from './throughput.js'

/** The PostgreSQL store: plain runs against Redis, and then ten-step runs against DBOS. */
export const postgres: Scenario = async (rig) => {
  const url = await rig.startPostgres()
  const [ours, redis] = [onPostgres(url, 'plain'), onRedis(await rig.startRedis(), 1)]
  const { results, compare } = await race(rig, [bareProxy, redis, ours])
  compare('PostgreSQL at the rate of Redis', ours, redis, 1)
  return { errors: errorsOf(results) + (await raceDbos(rig, url)).errors }
}
