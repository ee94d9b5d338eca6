/** Sends each target its mutants, one at a time, and gives the harm that they did. */
import { PATIENCE_MS } from '../chaos/service.js'
import { brackets, largeMutant, seeded, smallMutant, type Mutant } from './mutations.js'
import type { WatchedGateway } from './watched-gateway.js'

const { FUZZ_SEED: seed = '1', FUZZ_COUNT, FUZZ_ONLY: only = '' } = process.env
const count = Number(FUZZ_COUNT ?? 15)
const LARGE_EVERY = 15
const STALL_MS = 1000
/** Other programs slow even the CPU time, through shared caches, so a stall must repeat to count. */
const STALL_TRIES = 3

/** A long run has no limit but that on each message. */
export const timeout = FUZZ_COUNT ? 0 : 900_000

export interface Target {
  name: string
  /** Good messages, by name. */
  samples: Record<string, unknown>
  /** Sends text in place of a sample, and gives what the caller then got. */
  send(sample: string, text: string): Promise<string>
  /** Matches what the caller gets for a sample that is left as it is. */
  works: RegExp
  /** Matches a reply that says `internal` in a dialect's own way. */
  internal?: RegExp
  /** The share of the usual count that it gets, if each message takes long. */
  share?: number
  smallOnly?: boolean
}

function* mutantsOf({ name, samples, share = 1, smallOnly }: Target): Generator<[string, Mutant]> {
  const random = seeded(`${seed} ${name}`)
  const names = Object.keys(samples)
  if (!smallOnly) yield [names[0]!, brackets()]
  for (let index = 1; index <= count * share; index++) {
    const sample = random.pick(names)
    const mutate = index % LARGE_EVERY === 0 && !smallOnly ? largeMutant : smallMutant
    yield [sample, mutate(samples[sample], random)]
  }
}

async function harmOf(gateway: WatchedGateway, target: Target, sample: string, text: string) {
  let timer: NodeJS.Timeout | undefined
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, PATIENCE_MS, new Error('no reply came'))
  })
  let [reply, failure] = ['', '']
  try {
    reply = await Promise.race([target.send(sample, text), late])
  } catch (error) {
    failure = `${error} ${(error as Error).cause ?? ''}`
  }
  clearTimeout(timer)
  const { death, stall, internal } = await gateway.inspect()
  const harm = [
    death !== undefined && `died: ${death}`,
    death === undefined && failure && `failed: ${failure}`,
    stall >= STALL_MS && `stalled for ${stall} ms`,
    internal && `logged internal: ${JSON.stringify(internal).slice(0, 600)}`,
    (/"(code|type)":"internal"/.test(reply) || target.internal?.test(reply)) &&
      `answered internal: ${reply.slice(0, 300)}`,
  ].filter(Boolean)
  if (death !== undefined) await gateway.start()
  return { reply, stall, harm }
}

export async function fuzz(gateway: WatchedGateway, targets: Target[]): Promise<string[]> {
  const findings: string[] = []
  const note = (finding: string) => {
    findings.push(finding)
    if (FUZZ_COUNT) process.stdout.write(`${finding}\n`)
  }
  for (const target of targets.filter(({ name }) => name.includes(only))) {
    /** A mutant of a sample that is itself refused would reach nothing. */
    async function tryGood(sample: string, when: string) {
      const text = JSON.stringify(target.samples[sample])
      const { reply, harm } = await harmOf(gateway, target, sample, text)
      if (target.works.test(reply) && harm.length === 0) return
      note(`${target.name}, a good ${sample} ${when}: ${harm.join('; ')} ${reply.slice(0, 500)}`)
    }
    const began = Date.now()
    const names = Object.keys(target.samples)
    for (const sample of names) await tryGood(sample, 'at first')
    let [sent, longest] = [0, 0]
    for (const [sample, { what, text }] of mutantsOf(target)) {
      let { stall, harm } = await harmOf(gateway, target, sample, text)
      for (let tries = 1; tries < STALL_TRIES && stall >= STALL_MS && harm.length === 1; tries++) {
        ;({ stall, harm } = await harmOf(gateway, target, sample, text))
      }
      if (harm.length > 0) note(`${target.name}, ${sample}, ${what}: ${harm.join('; ')}`)
      longest = Math.max(longest, stall)
      sent++
    }
    await tryGood(names[0]!, 'afterwards')
    const figures = `${sent} mutants in ${Date.now() - began} ms, longest stall ${longest} ms`
    if (FUZZ_COUNT) process.stdout.write(`= ${target.name}: ${figures}\n`)
  }
  return findings
}

export async function post(url: string, body: Buffer | object, headers: object = {}) {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: Buffer.isBuffer(body) ? new Uint8Array(body) : JSON.stringify(body),
  })
  return `${response.status} ${await response.text()}`
}

export async function get(url: string, headers: Record<string, string> = {}) {
  const response = await fetch(url, { headers })
  return `${response.status} ${await response.text()}`
}

export const MCP_HEADERS = { accept: 'application/json, text/event-stream' }
export const A2A_HEADERS = { 'a2a-version': '1.0' }
export const rpc = (method: string, params: object) => ({ jsonrpc: '2.0', id: 1, method, params })
