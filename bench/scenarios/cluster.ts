import { Redis } from 'ioredis'
import { CONNECTIONS, contest, ratios, ROUNDS } from '../contest.js'
import { median, printTable, printTarget, withSpread } from '../report.js'
import type { Scenario } from '../rig.js'
import { bullmqJob } from '../sides/bullmq-job.js'
import { onRedis, paperclip } from '../sides/paperclip.js'

const TARGET_RATIO = 0.6

export const cluster: Scenario = async (rig, agent) => {
  const urls = await Promise.all([rig.startRedis(), rig.startRedis(), rig.startRedis()])
  const sides = [bullmqJob(urls[0]), paperclip, onRedis(urls[1], 1), onRedis(urls[2], 2)]
  const results = await contest(sides, rig, agent)
  const [job, ours] = [results[0]!, results[2]!]
  printTable(
    `Runs a second at ${CONNECTIONS} connections: median (lowest–highest) of ${ROUNDS} rounds`,
    results.map((result) => ({
      Side: result.side.name,
      'Runs a second': withSpread(result.rates, 0),
      'Of the BullMQ job': withSpread(ratios(result, job), 2),
      Errors: result.errors,
    })),
  )
  printTarget(`${TARGET_RATIO} of the BullMQ job`, median(ratios(ours, job)) >= TARGET_RATIO)
  printTable('What one run costs Redis', [await costOfRun(urls[1])])
  return { errors: results.reduce((sum, { errors }) => sum + errors, 0) }
}

async function costOfRun(url: string): Promise<Record<string, string>> {
  const redis = new Redis(url)
  const [info, runs] = await Promise.all([redis.info(), redis.zcard('paperclip:ended')])
  redis.disconnect()
  const each = (key: string) => Number(new RegExp(`^${key}:(.*)$`, 'm').exec(info)![1]) / runs
  const seconds = each('used_cpu_sys_main_thread') + each('used_cpu_user_main_thread')
  return {
    'Main thread': `${(seconds * 1e6).toFixed(0)} µs`,
    'Runs a second that fill one core': (1 / seconds).toFixed(0),
    'Memory, while retained': `${(each('used_memory') / 1024).toFixed(1)} KB`,
  }
}
