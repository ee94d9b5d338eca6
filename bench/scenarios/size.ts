import { randomUUID } from 'node:crypto'
import { connect } from '../calls.js'
import { deltaText } from '../contract.js'
import { eventsIn, get, streamRun } from '../journals.js'
import { ErrorCount } from '../load.js'
import { median, printTable, printTarget, withSpread } from '../report.js'
import type { Scenario } from '../rig.js'
import { serve } from '../sides/paperclip.js'
import { cpuMs } from '../usage.js'

const [WARM_UP, ROUNDS] = [1, 7]
const TARGET_RATIO = 12

interface Job {
  request: object
  isRight(stream: string): boolean
}

const deltas = (count: number): Job => ({
  request: { action: 'stream', input: { count } },
  isRight: (stream) =>
    eventsIn(stream, count + 2).every(({ event, payload }, at) =>
      at > count ? event === 'completed' : at === 0 || payload.text === deltaText(at - 1),
    ),
})

function echoed(characters: number): Job {
  const text = randomUUID().padEnd(characters, 'lorem ipsum ')
  return {
    request: { action: 'echo', input: { text } },
    isRight: (stream) => eventsIn(stream, 2)[1]!.payload.data?.text === text,
  }
}

/** Large enough that a call's fixed cost cannot hide how the rest grows. */
const PAIRS = [
  { name: '10,000 and 100,000 deltas', job: deltas, size: 10_000 },
  { name: '0.8 and 8 MB, in and out', job: echoed, size: 800_000 },
]

export const size: Scenario = async (rig, agent) => {
  const gateway = await serve(rig, agent)
  const connection = connect(gateway.url, 1)
  const errors = new ErrorCount()

  async function time(job: Job, read: () => Promise<string>) {
    const [cpuBefore, start] = [cpuMs(gateway.process.pid!), performance.now()]
    try {
      const stream = await read()
      const ms = performance.now() - start
      const cpu = cpuMs(gateway.process.pid!) - cpuBefore
      if (!job.isRight(stream)) throw new Error(`A wrong stream: …${stream.slice(-500)}`)
      return { ms, cpu }
    } catch (error) {
      errors.add(error)
      return { ms: NaN, cpu: NaN }
    }
  }

  async function measure(job: Job) {
    const paperclip_id = `pc-${randomUUID()}`
    return {
      live: await time(job, () => streamRun(connection, { ...job.request, paperclip_id })),
      replay: await time(job, () => get(connection, `/runs/${paperclip_id}/events`)),
    }
  }

  const results = []
  for (const { name, job, size } of PAIRS) {
    const rounds: Record<'small' | 'large', Awaited<ReturnType<typeof measure>>>[] = []
    for (let round = 0; round < WARM_UP + ROUNDS; round++) {
      const early = round % 2 ? await measure(job(10 * size)) : undefined
      const small = await measure(job(size))
      const large = early ?? (await measure(job(10 * size)))
      if (round >= WARM_UP) rounds.push({ small, large })
    }
    for (const how of ['live', 'replay'] as const) {
      const small = rounds.map((round) => round.small[how].ms)
      const large = rounds.map((round) => round.large[how].ms)
      const ratios = large.map((ms, round) => ms / small[round]!)
      const cpu = (['small', 'large'] as const).map(
        (which) => rounds.reduce((sum, round) => sum + round[which][how].cpu, 0) / ROUNDS,
      )
      results.push({ name: `${name}, ${how}`, small, large, ratios, cpu })
    }
  }
  await connection.close()

  printTable(
    `One run, and one ten times its size: median (lowest–highest) of ${ROUNDS} rounds`,
    results.map(({ name, small, large, ratios, cpu }) => ({
      Runs: name,
      Small: `${median(small).toFixed(1)} ms`,
      Large: `${median(large).toFixed(1)} ms`,
      Ratio: withSpread(ratios, 1),
      "Gateway's mean CPU": `${cpu.map((ms) => ms.toFixed(0)).join(' and ')} ms`,
    })),
  )
  const met = errors.count === 0 && results.every(({ ratios }) => median(ratios) <= TARGET_RATIO)
  printTarget(`at most ${TARGET_RATIO} times as long`, met)
  return { errors: errors.count }
}
