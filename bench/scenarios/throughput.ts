import { writeFileSync } from 'node:fs'
import { Redis } from 'ioredis'
import { barChart } from '../chart.js'
import { contest, errorsOf, ratios, type Result } from '../contest.js'
import { median, printTable, printTarget, withSpread } from '../report.js'
import type { Rig, Scenario } from '../rig.js'
import { a2aSdk } from '../sides/a2a-sdk.js'
import { bareProxy } from '../sides/bare-proxy.js'
import { bullmqJob } from '../sides/bullmq-job.js'
import { expressGateway } from '../sides/express-gateway.js'
import { onRedis, paperclip, withFullSync } from '../sides/paperclip.js'
import type { Side } from '../sides/side.js'
import { manyAtOnce } from '../wrk.js'

const CHART = new URL('../../docs/images/throughput.svg', import.meta.url)
const TITLE = `Runs a second at ${manyAtOnce.connections} connections`
const SPREAD = `median (lowest–highest) of ${manyAtOnce.rounds} rounds`

/** The gateway with its default settings, against the least that could stand in its place. */
export const headline: Scenario = async (rig) => {
  const { results, compare } = await race(rig, [bareProxy, paperclip, expressGateway])
  compare('SQLite at 0.45 of the bare proxy', paperclip, bareProxy, 0.45)
  compare('SQLite at 3 times the Express gateway', paperclip, expressGateway, 3)
  return { errors: errorsOf(results) }
}

/** Every side. With `chart`, it also draws its table for the manual. */
export const throughput =
  ({ chart = false }): Scenario =>
  async (rig) => {
    const urls = await Promise.all([rig.startRedis(), rig.startRedis(), rig.startRedis()])
    const [job, redis, cluster] = [bullmqJob(urls[0]), onRedis(urls[1], 1), onRedis(urls[2], 2)]
    const sides = [bareProxy, expressGateway, a2aSdk, job, paperclip, withFullSync, redis, cluster]
    const { results, compare } = await race(rig, sides)
    compare('one gateway on Redis at 0.6 of the BullMQ job', redis, job, 0.6)
    printTable('What one run costs Redis', [await costOfRun(urls[1])])

    const errors = errorsOf(results)
    if (chart && errors === 0) writeChart(results)
    return { errors }
  }

/** Measures the sides, of which the bare proxy is one, and prints their table. */
export async function race(rig: Rig, sides: Side[]) {
  const results = await contest(sides, manyAtOnce, rig, await rig.startProgram('tiny-agent'))
  const ratesOf = (side: Side) => results[sides.indexOf(side)]!.rates
  printTable(
    `${TITLE}: ${SPREAD}`,
    results.map(({ name, rates, cpuMs, errors }) => ({
      Side: name,
      'Runs a second': withSpread(rates, 0),
      'Of the bare proxy': withSpread(ratios(rates, ratesOf(bareProxy)), 2),
      'CPU a run': `${(cpuMs * 1000).toFixed(0)} µs`,
      Errors: errors,
    })),
  )
  function compare(target: string, ours: Side, theirs: Side, least: number): void {
    const measured = ratios(ratesOf(ours), ratesOf(theirs))
    printTarget(`${target}; measured ${withSpread(measured, 2)}`, median(measured) >= least)
  }
  return { results, compare }
}

function writeChart(results: Result[]): void {
  const bars = results.map(({ name, rates }) => ({
    name,
    values: rates,
    highlighted: name.startsWith('Paperclip'),
  }))
  const note = `Each bar is the median of ${manyAtOnce.rounds} rounds. Its line runs from the lowest to the highest.`
  writeFileSync(CHART, barChart(TITLE, note, bars))
  console.log('\nWrote docs/images/throughput.svg.')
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
