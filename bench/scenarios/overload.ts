import { setTimeout as sleep } from 'node:timers/promises'
import { ErrorCount, measureRate } from '../load.js'
import { percentile, printTable, printTarget } from '../report.js'
import type { Rig, Scenario, Server } from '../rig.js'
import { serve } from '../sides/paperclip.js'
import { connectionEach, keptAlive, type Callers } from '../socket-callers.js'

const WARM_UP_MS = 4_000
const CAPACITY_MS = 3_000
const GIVE_UP_MS = 30_000
const BOUND_MS = 1_000
/** `load` is a multiple of what the gateway serves to 64 callers of the same kind. */
const PHASES = [
  { name: 'First second', load: 2, seconds: 1 },
  { name: 'Next second', load: 2, seconds: 1 },
  { name: 'Sustained', load: 2, seconds: 8 },
  { name: 'Easing', load: 0.25, seconds: 1 },
  { name: 'Afterwards', load: 0.25, seconds: 2 },
]

export const overload: Scenario = async (rig, agent) => ({
  errors:
    (await overwhelm(rig, agent, 'kept-alive connections', keptAlive)) +
    (await overwhelm(rig, agent, 'a connection for each call', connectionEach)),
})

/** Offers a fresh gateway twice what it can serve, and gives the number of errors. */
async function overwhelm(
  rig: Rig,
  agent: Server,
  kind: string,
  open: (url: string) => Callers | Promise<Callers>,
): Promise<number> {
  const gateway = await serve(rig, agent)
  const callers = await open(gateway.url)
  const errors = new ErrorCount()
  async function mustServe(): Promise<void> {
    const outcome = await callers.echo()
    if (outcome !== 'served') throw new Error(`Among 64 callers, a call ended as ${outcome}.`)
  }
  const rateFor = (durationMs: number) =>
    measureRate(mustServe, { concurrency: 64, durationMs, errors })
  await rateFor(WARM_UP_MS)
  const capacity = await rateFor(CAPACITY_MS)

  const tallies = PHASES.map((phase) => ({ ...phase, times: [] as number[], shed: 0, blamed: 0 }))
  let unanswered = 0
  // One schedule for all phases, so that a load which falls behind hides none of the wait.
  let start = performance.now()
  for (const tally of tallies) {
    await arrive(start, capacity * tally.load, tally.seconds, (dueAt) => {
      unanswered++
      void callers.echo().then((outcome) => {
        unanswered--
        if (outcome === 'served') tally.times.push(performance.now() - dueAt)
        else if (outcome === 'overloaded') tally.shed++
        else if (outcome === 'handshake_timeout') tally.blamed++
        else errors.add(outcome)
      })
    })
    start += tally.seconds * 1000
  }
  while (unanswered > 0 && performance.now() < start + GIVE_UP_MS) await sleep(50)
  if (unanswered > 0) errors.add(`${unanswered} calls got no reply.`)
  callers.close()
  gateway.process.kill()

  printTable(
    `Arrivals on ${kind}, at a gateway that serves ${capacity.toFixed(0)} runs a second: ${errors.count} errors`,
    tallies.map(({ name, load, seconds, times, shed, blamed }) => ({
      Phase: `${name}, ${seconds} s`,
      'Offered a second': (capacity * load).toFixed(0),
      Served: (times.length / seconds).toFixed(0),
      Shed: (shed / seconds).toFixed(0),
      p50: `${percentile(times, 50).toFixed(0)} ms`,
      p99: `${percentile(times, 99).toFixed(0)} ms`,
      'Handshake timeouts': blamed,
    })),
  )
  printTarget(
    `at twice its capacity it serves what it accepts within ${BOUND_MS} ms at p99 in every phase, blames no agent, and then stops shedding`,
    tallies.every(({ times, blamed }) => percentile(times, 99) < BOUND_MS && blamed === 0) &&
      tallies.at(-1)!.shed === 0 &&
      errors.count === 0,
  )
  return errors.count
}

/** Calls `arrival` at a steady rate, whatever becomes of earlier ones, with the time it was due. */
async function arrive(
  start: number,
  perSecond: number,
  seconds: number,
  arrival: (dueAt: number) => void,
) {
  for (let sent = 0; sent < perSecond * seconds; sent++) {
    const dueAt = start + (sent * 1000) / perSecond
    while (performance.now() < dueAt) await sleep(2)
    arrival(dueAt)
  }
}
