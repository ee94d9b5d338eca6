import { randomUUID } from 'node:crypto'
import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { Dispatcher } from 'undici'
import { connect, echo, post } from '../calls.js'
import { eventsIn, get, streamRun } from '../journals.js'
import { ErrorCount, measureRate } from '../load.js'
import { median, printTable, printTarget } from '../report.js'
import type { Scenario } from '../rig.js'
import { serve } from '../sides/paperclip.js'
import { residentMb } from '../usage.js'

const CALLERS = 16
const DELTAS = 50
const SPANS = 10
/** The heap and the store are still finding their size during these. */
const WARM_UP_SPANS = 2
const RETENTION = { retention_ms: 10_000, cleanup_interval_ms: 1_000 }
const TARGET_GROWTH = 1.1

type Run = (connections: Dispatcher, paperclip_id: string) => Promise<void>

function expectEnding(stream: string, count: number, ending: string): void {
  const { event } = eventsIn(stream, count).at(-1)!
  if (event !== ending) throw new Error(`A run ended as ${event}, not ${ending}: ${stream}`)
}

const plain: Run = async (connections, text) => {
  if ((await echo(connections, text)) !== text) throw new Error(`"${text}" did not come back`)
}

const streamed: Run = async (connections, paperclip_id) => {
  const context = { session_id: randomUUID() }
  const request = { action: 'stream', input: { count: DELTAS }, context, paperclip_id }
  expectEnding(await streamRun(connections, request), DELTAS + 2, 'completed')
  expectEnding(await get(connections, `/runs/${paperclip_id}/events`), DELTAS + 2, 'completed')
}

const cancelled: Run = async (connections, paperclip_id) => {
  const request = { agent_id: 'bench', action: 'wait_for_cancel', paperclip_id }
  let [stream, sent] = ['', false]
  for await (const chunk of await post(connections, 'request', request, 'text/event-stream')) {
    stream += String(chunk)
    if (sent || !stream.includes('"event":"started"')) continue
    sent = true
    await (await post(connections, 'cancel', { paperclip_id })).dump()
  }
  expectEnding(stream, 2, 'cancelled')
}

const failed: Run = async (connections, paperclip_id) =>
  expectEnding(await streamRun(connections, { action: 'fail', paperclip_id }), 2, 'failed')

const MIX = [plain, streamed, plain, cancelled, plain, streamed, plain, failed]

export const soak =
  ({ minutes = '10' }: { minutes?: string }): Scenario =>
  async (rig, agent) => {
    const durationMs = (Number(minutes) * 60_000) / SPANS
    if (!(durationMs > 0)) throw new Error(`--minutes must be a number above 0, not "${minutes}".`)
    const path = join(rig.newFolder(), 'runs.db')
    const gateway = await serve(rig, agent, { store: { path }, paperclip: RETENTION })
    // The agent reports each cancel, and unheard messages would be kept.
    agent.process.on('message', () => {})
    // Twice as many, as a cancel travels beside its run's stream.
    const connections = connect(gateway.url, 2 * CALLERS)
    const errors = new ErrorCount()
    let turn = 0
    const next = () => MIX[turn++ % MIX.length]!(connections, `pc-${randomUUID()}`)

    const spans = []
    for (let span = 0; span < SPANS; span++) {
      const samples: number[] = []
      const sampler = setInterval(() => samples.push(residentMb(gateway.process.pid!)), 250)
      const rate = await measureRate(next, { concurrency: CALLERS, durationMs, errors })
      clearInterval(sampler)
      spans.push({ rate, samples, storeMb: statSync(path).size / 2 ** 20 })
    }
    await connections.close()

    printTable(
      `The gateway's resident memory over ${turn.toLocaleString('en')} mixed runs, with ${errors.count} errors`,
      spans.map(({ rate, samples, storeMb }, span) => ({
        Minute: ((span + 1) * durationMs) / 60_000,
        'Runs a second': rate.toFixed(0),
        Median: `${median(samples).toFixed(0)} MB`,
        Highest: `${Math.max(...samples).toFixed(0)} MB`,
        "Store's file": `${storeMb.toFixed(0)} MB`,
      })),
    )
    const [first, last] = [spans[WARM_UP_SPANS]!, spans.at(-1)!]
    const growth = median(last.samples) / median(first.samples)
    const target = `the last median is at most ${TARGET_GROWTH} times the third (${growth.toFixed(2)})`
    printTarget(target, errors.count === 0 && growth <= TARGET_GROWTH)
    return { errors: errors.count }
  }
