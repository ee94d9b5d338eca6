import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Dispatcher } from 'undici'
import { call, connect, post } from '../calls.js'
import { copyRuns } from '../fill.js'
import { get } from '../journals.js'
import { inTurn, stop, time } from '../pairs.js'
import { median, printTable, printTarget } from '../report.js'
import type { Scenario, Server } from '../rig.js'
import { serve } from '../sides/paperclip.js'
import { openFiles, residentMb } from '../usage.js'

/** The first runs are parked by a gateway, and the rest are copies of those. */
const [REAL, PARKED] = [1_000, 100_000]
const [WARM_UP, SAMPLES, STARTS] = [50, 200, 5]
/** The agent has idle connections closed soon, so that any which stay belong to runs. */
const [IDLE_MS, GIVE_UP_MS] = [4_000, 15_000]
const [TARGET_MB, TARGET_RATIO] = [20, 1.5]

export const parked: Scenario = async (rig) => {
  const agent = await rig.startProgram('durable-agent', String(IDLE_MS))
  const paths = [0, 1].map(() => join(rig.newFolder(), 'runs.db'))
  const open = (side: number) => serve(rig, agent, { store: { path: paths[side] } })

  const first = await open(1)
  const { ids, sockets } = await parkRuns(first)
  await stop(first)
  const copies = copyRuns(paths[1]!, ids, PARKED - REAL)

  const gateways = [await open(0), await open(1)]
  const starts: number[][] = [[], []]
  for (let round = 0; round < STARTS; round++) {
    for (const side of inTurn(round)) {
      await stop(gateways[side])
      starts[side]!.push(await time(async () => (gateways[side] = await open(side))))
    }
  }
  const results = new Map([['Start the gateway', starts.map(median)]])

  const connections = gateways.map(({ url }) => connect(url, 1))
  for (const [name, action] of [
    ['A plain run', 'echo'],
    ['A run of ten steps', 'ten_steps'],
  ] as const) {
    const times: number[][] = [[], []]
    for (let round = 0; round < WARM_UP + SAMPLES; round++) {
      for (const side of inTurn(round)) {
        const ms = await time(() => call(connections[side]!, action, { text: name }))
        if (round >= WARM_UP) times[side]!.push(ms)
      }
    }
    results.set(name, times.map(median))
  }
  const [none, many] = gateways.map(({ process }) => residentMb(process.pid!)) as [number, number]
  await wake(connections[1]!, copies.at(-1)!)
  await Promise.all(connections.map((connection) => connection.close()))

  const row = (What: string, [few, all]: number[], unit: string) => ({
    What,
    None: `${few!.toFixed(2)} ${unit}`,
    [PARKED.toLocaleString('en')]: `${all!.toFixed(2)} ${unit}`,
    Ratio: (all! / few!).toFixed(2),
  })
  printTable(`By the number of parked runs: medians of ${SAMPLES} runs, and of ${STARTS} starts`, [
    ...[...results].map(([name, figures]) => row(name, figures, 'ms')),
    row('Resident memory afterwards', [none, many], 'MB'),
  ])
  const flat = [...results.values()].every(([few, all]) => all! / few! <= TARGET_RATIO)
  printTarget(`at most ${TARGET_RATIO} times as long`, flat)
  printTarget(
    `under ${TARGET_MB} MB more; measured ${(many - none).toFixed(1)}`,
    many - none < TARGET_MB,
  )
  printTarget(`no socket; ${REAL} runs left ${sockets} open when they parked`, sockets === 0)
  return { errors: 0 }
}

/** Parks runs that sleep and runs that ask, by turns. Counts the sockets that stay open for them. */
async function parkRuns({ url, process }: Server) {
  const before = openFiles(process.pid!)
  const ids = Array.from({ length: REAL }, () => `pc-${randomUUID()}`)
  const connections = connect(url, 16)
  await Promise.all(
    ids.map(async (paperclip_id, index) => {
      const input = { on: index % 2 ? 'question' : 'sleep' }
      const request = { paperclip_id, agent_id: 'bench', action: 'wait', input }
      const stream = await post(connections, 'request', request, 'text/event-stream')
      let text = ''
      for await (const chunk of stream) if (/wake_at|question_id/.test((text += chunk))) return
      throw new Error(`A run did not wait: ${text}`)
    }),
  )
  await connections.destroy()
  const end = performance.now() + GIVE_UP_MS
  while (openFiles(process.pid!) > before && performance.now() < end) await sleep(100)
  return { ids, sockets: Math.max(openFiles(process.pid!) - before, 0) }
}

/** Shows that a copy is a parked run like any other: an answer wakes it, and it completes. */
async function wake(connection: Dispatcher, paperclip_id: string): Promise<void> {
  // Each run asks the same question, which gives it the same id.
  const open = await get(connection, '/questions?limit=1')
  const { questions } = JSON.parse(open) as { questions: { question_id: string }[] }
  const answer = { paperclip_id, question_id: questions[0]!.question_id, value: true }
  await (await post(connection, 'answer', answer)).dump()
  const stream = await get(connection, `/runs/${paperclip_id}/events`)
  if (!stream.includes('"data":{"attempts":2}')) throw new Error(`A run did not wake: ${stream}`)
}
