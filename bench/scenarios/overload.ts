import { once } from 'node:events'
import { connect, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Envelope, ResponsePayload } from 'paperclip-protocol'
import { ErrorCount, measureRate } from '../load.js'
import { percentile, printTable, printTarget } from '../report.js'
import type { Scenario } from '../rig.js'
import { serve } from '../sides/paperclip.js'

const CONNECTIONS = 2_000
const WARM_UP_MS = 4_000
const CAPACITY_MS = 4_000
const GIVE_UP_MS = 30_000
const BOUND_MS = 1_000
/** `load` is a multiple of what the gateway serves at 64 connections. */
const PHASES = [
  { name: 'Onset', load: 2, seconds: 10 },
  { name: 'Sustained', load: 2, seconds: 10 },
  { name: 'Still sustained', load: 2, seconds: 10 },
  { name: 'Easing', load: 0.25, seconds: 1 },
  { name: 'Afterwards', load: 0.25, seconds: 3 },
]

export const overload: Scenario = async (rig, agent) => {
  const gateway = await serve(rig, agent)
  const callers = await Callers.open(gateway.url)
  const errors = new ErrorCount()
  async function mustServe(): Promise<void> {
    const outcome = await callers.echo()
    if (outcome !== 'served') throw new Error(`At 64 connections, a call ended as ${outcome}.`)
  }
  await measureRate(mustServe, { concurrency: 64, durationMs: WARM_UP_MS, errors })
  const capacity = await measureRate(mustServe, {
    concurrency: 64,
    durationMs: CAPACITY_MS,
    errors,
  })

  const tallies = PHASES.map((phase) => ({ ...phase, times: [] as number[], shed: 0, blamed: 0 }))
  for (const tally of tallies) {
    await arrive(capacity * tally.load, tally.seconds, (dueAt) => {
      void callers.echo().then((outcome) => {
        if (outcome === 'served') tally.times.push(performance.now() - dueAt)
        else if (outcome === 'overloaded') tally.shed++
        else if (outcome === 'handshake_timeout') tally.blamed++
        else errors.add(outcome)
      })
    })
  }
  const unanswered = await callers.close()
  if (unanswered > 0) errors.add(`${unanswered} calls got no reply.`)
  gateway.process.kill()

  printTable(
    `Open-loop arrivals at a gateway that serves ${capacity.toFixed(0)} runs a second: ${errors.count} errors`,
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
  const sustained = tallies[2]!
  printTarget(
    `sheds at twice its capacity and then stops, serves the rest within ${BOUND_MS} ms at p99, and blames no agent`,
    sustained.shed > 0 &&
      percentile(sustained.times, 99) < BOUND_MS &&
      tallies.at(-1)!.shed === 0 &&
      tallies.every(({ blamed }) => blamed === 0) &&
      errors.count === 0,
  )
  return { errors: errors.count }
}

/** Calls `arrival` at a steady rate, whatever becomes of earlier ones, with the time it was due. */
async function arrive(perSecond: number, seconds: number, arrival: (dueAt: number) => void) {
  const start = performance.now()
  for (let sent = 0; sent < perSecond * seconds; sent++) {
    const dueAt = start + (sent * 1000) / perSecond
    while (performance.now() < dueAt) await sleep(2)
    arrival(dueAt)
  }
}

/**
 * Kept-alive connections, as a proxy holds. A call waits here while all are in use. They are bare
 * sockets, since an HTTP client would spend more on a refused call than the gateway does.
 */
class Callers {
  readonly #all: Socket[] = []
  readonly #free: Socket[] = []
  readonly #waiting = new Map<number, (socket: Socket) => void>()
  #calls = 0
  #sent = 0
  #answered = 0

  static async open(url: string): Promise<Callers> {
    const callers = new Callers()
    while (callers.#all.length < CONNECTIONS) {
      const socket = connect({ host: '127.0.0.1', port: Number(new URL(url).port), noDelay: true })
      await once(socket.setEncoding('latin1'), 'connect')
      // Its call, if it has one, is counted as unanswered.
      socket.on('error', () => {})
      callers.#all.push(socket)
      callers.#free.push(socket)
    }
    return callers
  }

  /** Gives `served` if the text came back, or else the failure's code. */
  async echo(): Promise<string> {
    const call = this.#calls++
    const socket =
      this.#free.pop() ?? (await new Promise<Socket>((take) => this.#waiting.set(call, take)))
    const text = `call ${call}`
    this.#sent = Math.max(this.#sent, call + 1)
    const { payload } = await exchange(socket, text)
    this.#answered++
    this.#release(socket)
    if (payload.status === 'error') return payload.metadata.code
    return payload.status === 'success' && payload.data.text === text ? 'served' : 'a wrong reply'
  }

  /** Waits for the last replies, and gives the number that never came. */
  async close(): Promise<number> {
    const deadline = Date.now() + GIVE_UP_MS
    while (this.#answered < this.#calls && Date.now() < deadline) await sleep(50)
    for (const socket of this.#all) socket.destroy()
    return this.#calls - this.#answered
  }

  #release(socket: Socket): void {
    const take = this.#waiting.get(this.#sent)
    if (!take) return void this.#free.push(socket)
    this.#waiting.delete(this.#sent++)
    take(socket)
  }
}

type Reply = Envelope<'response', ResponsePayload<{ text: string }>>

function exchange(socket: Socket, text: string): Promise<Reply> {
  const payload = { agent_id: 'bench', action: 'echo', input: { text } }
  const body = JSON.stringify({ version: '1.2', type: 'request', payload })
  const head = 'POST /api/paperclip HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json'
  socket.write(`${head}\r\ncontent-length: ${body.length}\r\n\r\n${body}`)
  return new Promise((resolve) => {
    let reply = ''
    socket.on('data', function read(chunk: string) {
      reply += chunk
      const start = reply.indexOf('\r\n\r\n') + 4
      const length = /content-length: (\d+)/.exec(reply)?.[1]
      if (start < 4 || reply.length < start + Number(length)) return
      socket.off('data', read)
      resolve(JSON.parse(reply.slice(start)) as Reply)
    })
  })
}
