import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import type { Dispatcher } from 'undici'
import { connect, post } from '../calls.js'
import { nowMs, type Aborted } from '../contract.js'
import { ErrorCount } from '../load.js'
import { percentile, printTable, printTarget } from '../report.js'
import type { Scenario, Server } from '../rig.js'
import { paperclip, serve } from '../sides/paperclip.js'

const WARM_UP = 50
const SAMPLES = 500
const GIVE_UP_MS = 5_000
const GIVE_UP_AFTER_ERRORS = 3
const TARGET_P99_MS = 200

export const cancelLatency: Scenario = async (rig, agent) => {
  const store = { type: 'redis', url: await rig.startRedis() }
  const embedded = await paperclip.start(rig, agent)
  const holder = await serve(rig, agent, { store })
  // With no agents, this gateway never holds a run, so each cancel has to cross to the other.
  const other = await serve(rig, agent, { store, agents: {} })
  const results = [
    { side: paperclip.name, ...(await timeCancels(embedded, embedded, agent)) },
    { side: 'Redis, through another gateway', ...(await timeCancels(holder, other, agent)) },
  ]

  printTable(
    `From sending a cancel to the handler's signal: ${SAMPLES} runs`,
    results.map(({ side, times, errors }) => {
      const at = (percent: number) => `${percentile(times, percent).toFixed(1)} ms`
      return { Side: side, p50: at(50), p99: at(99), Slowest: at(100), Errors: errors }
    }),
  )
  const met = results.every(({ times, errors }) => !errors && percentile(times, 99) < TARGET_P99_MS)
  printTarget(`under ${TARGET_P99_MS} ms at p99`, met)
  return { errors: results.reduce((sum, { errors }) => sum + errors, 0) }
}

async function timeCancels(startAt: Server, cancelAt: Server, agent: Server) {
  const [starts, cancels] = [connect(startAt.url, 1), connect(cancelAt.url, 1)]
  const errors = new ErrorCount()
  const times: number[] = []
  for (let turn = 0; turn < WARM_UP + SAMPLES && errors.count < GIVE_UP_AFTER_ERRORS; turn++) {
    try {
      const ms = await timeOneCancel(starts, cancels, agent)
      if (turn >= WARM_UP) times.push(ms)
    } catch (error) {
      errors.add(error)
    }
  }
  await Promise.all([starts.destroy(), cancels.destroy()])
  return { times, errors: errors.count }
}

async function timeOneCancel(
  starts: Dispatcher,
  cancels: Dispatcher,
  agent: Server,
): Promise<number> {
  const paperclip_id = `pc-${randomUUID()}`
  const request = { agent_id: 'bench', action: 'wait_for_cancel', paperclip_id }
  let stream = ''
  let ms: number | undefined
  for await (const chunk of await post(starts, 'request', request, 'text/event-stream')) {
    stream += String(chunk)
    if (ms !== undefined || !stream.includes('"event":"started"')) continue
    const aborted = once(agent.process, 'message', { signal: AbortSignal.timeout(GIVE_UP_MS) })
    const sentAt = nowMs()
    const reply = post(cancels, 'cancel', { paperclip_id }).then((body) => body.dump())
    const [messages] = await Promise.all([aborted, reply])
    ms = (messages[0] as Aborted).at_ms - sentAt
  }
  if (ms === undefined || !stream.includes('"event":"cancelled"')) {
    throw new Error(`The run did not start and end as cancelled:\n${stream}`)
  }
  return ms
}
