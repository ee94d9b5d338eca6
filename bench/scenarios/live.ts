import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { get, type IncomingMessage } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Dispatcher } from 'undici'
import { connect, post } from '../calls.js'
import { ErrorCount } from '../load.js'
import { percentile, printTable, printTarget } from '../report.js'
import type { Scenario, Server } from '../rig.js'
import { serve } from '../sides/paperclip.js'

const RUNS = 10_000
const AT_ONCE = 64
/** Open files that the gateway needs for anything but the live runs. */
const SPARE_FILES = 200
const RUNS_PER_SHARED_STREAM = 100
/** 20 s in all, which takes in the heartbeats of every watcher and of the agent. */
const [PROBES, PROBE_EVERY_MS] = [1_000, 20]
const GIVE_UP_MS = 30_000
const TARGET_KB = 64
const TARGET_P99_MS = 50

const HELD = { agent_id: 'bench', action: 'wait_for_cancel', meta: { timeout_ms: 600_000 } }

export const live: Scenario = async (rig) => {
  // A run takes one file for its agent, and one for a watcher with a connection of its own.
  const limit = Number(execFileSync('sh', ['-c', 'ulimit -n'], { encoding: 'utf8' }))
  const alone = Math.min(RUNS, (limit || Infinity) - RUNS - SPARE_FILES)
  if (alone < RUNS * 0.95) {
    console.log(`\nSkipped live: raise the limit of open files to ${2 * RUNS + SPARE_FILES}.`)
    return { errors: 0 }
  }
  // An agent of its own, as these runs would leave their mark on its heap.
  const agent = await rig.startProgram('agent')
  const gateway = await serve(rig, agent, { paperclip: { max_live_runs: 2 * RUNS } })
  const calls = connect(gateway.url, AT_ONCE)
  const errors = new ErrorCount()
  const ids = Array.from({ length: RUNS }, () => `pc-${randomUUID()}`)
  const endings: Promise<unknown>[] = []

  async function forEach<Item>(items: Item[], work: (item: Item) => Promise<unknown>) {
    const next = items.values()
    async function loop(): Promise<void> {
      for (const item of next) await work(item).catch((error) => errors.add(error))
    }
    await Promise.all(Array.from({ length: AT_ONCE }, loop))
  }

  async function hold(group: string[]): Promise<void> {
    for (const paperclip_id of group) await start(calls, { ...HELD, paperclip_id })
    const { ended } = await watch(gateway.url, group)
    endings.push(ended.catch((error) => errors.add(error)))
  }

  const before = residentKb(gateway)
  const groups = ids.slice(0, alone).map((id) => [id])
  for (let at = alone; at < RUNS; at += RUNS_PER_SHARED_STREAM) {
    groups.push(ids.slice(at, at + RUNS_PER_SHARED_STREAM))
  }
  await forEach(groups, hold)
  const opened = residentKb(gateway)

  const times: Awaited<ReturnType<typeof probe>>[] = []
  const probes: Promise<unknown>[] = []
  while (probes.length < PROBES) {
    probes.push(
      probe(calls).then(
        (time) => times.push(time),
        (error) => errors.add(error),
      ),
    )
    await sleep(PROBE_EVERY_MS)
  }
  await Promise.all(probes)
  const perRun = (Math.max(opened, residentKb(gateway)) - before) / RUNS

  await forEach(ids, async (paperclip_id) => (await post(calls, 'cancel', { paperclip_id })).dump())
  await Promise.all([...endings, calls.close()])
  for (const server of [gateway, agent]) server.process.kill()

  const at = (step: 'handshake' | 'started', percent: number) =>
    percentile(
      times.map((time) => time[step]),
      percent,
    )
  printTable(`${RUNS} live runs, ${alone} of them watched on a connection of their own`, [
    {
      'Memory at start': `${(before / 1000).toFixed(0)} MB`,
      'More for each run': `${perRun.toFixed(1)} KB`,
      'Handshake p50': `${at('handshake', 50).toFixed(1)} ms`,
      'Handshake p99': `${at('handshake', 99).toFixed(1)} ms`,
      'Started p99': `${at('started', 99).toFixed(1)} ms`,
      Errors: errors.count,
    },
  ])
  printTarget(`at most ${TARGET_KB} KB a run`, !errors.count && perRun <= TARGET_KB)
  printTarget(
    `a new run's handshake under ${TARGET_P99_MS} ms at p99`,
    !errors.count && at('handshake', 99) < TARGET_P99_MS,
  )
  return { errors: errors.count }
}

/** In units of 1,000 bytes. */
function residentKb({ process: { pid } }: Server): number {
  return Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)], { encoding: 'utf8' })) * 1.024
}

async function start(calls: Dispatcher, payload: object): Promise<void> {
  const { statusCode, body } = await calls.request({
    path: '/api/paperclip',
    method: 'POST',
    headers: { 'content-type': 'application/json', prefer: 'respond-async' },
    body: JSON.stringify({ version: '1.2', type: 'request', payload }),
  })
  const text = await body.text()
  if (statusCode !== 202) throw new Error(`HTTP ${statusCode}: ${text}`)
}

/** Resolves once the runs have started. `ended` rejects unless the stream shows each one cancelled. */
async function watch(url: string, ids: string[]): Promise<{ ended: Promise<void> }> {
  const runs = ids.map((id) => `run=${id}`).join('&')
  const request = get(`${url}/api/paperclip/events?${runs}`, { agent: false, timeout: GIVE_UP_MS })
  // Reading the response reports any error that comes after its headers.
  request.on('timeout', () => request.destroy()).on('error', () => {})
  const [response] = (await once(request, 'response')) as [IncomingMessage]
  const chunks = response[Symbol.asyncIterator]()
  let stream = ''
  async function until(event: string): Promise<void> {
    while (stream.split(`"event":"${event}"`).length <= ids.length) {
      const next = await chunks.next()
      if (next.done) throw new Error(`A stream ended before "${event}":\n${stream}`)
      stream += String(next.value)
    }
  }
  await until('started')
  return { ended: until('cancelled').finally(() => request.destroy()) }
}

/** Streams a new run, and times the gateway's handshake and the agent's first event. */
async function probe(calls: Dispatcher): Promise<{ handshake: number; started: number }> {
  const text = randomUUID()
  const request = { agent_id: 'bench', action: 'echo', input: { text } }
  const sentAt = performance.now()
  let stream = ''
  let handshake: number | undefined
  let started: number | undefined
  for await (const chunk of await post(calls, 'request', request, 'text/event-stream')) {
    stream += String(chunk)
    if (stream.includes('"type":"handshake"')) handshake ??= performance.now() - sentAt
    if (stream.includes('"event":"started"')) started ??= performance.now() - sentAt
  }
  if (handshake && started && stream.includes(text)) return { handshake, started }
  throw new Error(`A new run did not echo its text:\n${stream}`)
}
