import { randomBytes } from 'node:crypto'
import { Readable } from 'node:stream'
import { crc32 } from 'node:zlib'
import { Client, request } from 'undici'
import { findSeaweed } from '../../test/support/seaweedfs.js'
import { call } from '../calls.js'
import { ratios } from '../contest.js'
import { median, printTable, printTarget, withSpread } from '../report.js'
import type { Rig, Scenario, Server } from '../rig.js'
import { serve } from '../sides/paperclip.js'
import { residentMb } from '../usage.js'

const PIECE = randomBytes(1_000_000)
const [PIECES, WARM_UP_PIECES, ROUNDS] = [1_000, 1, 3]
const [TARGET_MB, TARGET_RATIO] = [50, 2]

interface Stored {
  file_id: string
}

interface Way {
  name: string
  gateway: Server
  agent: Server
  /** Where files are sent. */
  root: string
  copy(doc: Stored): Promise<Stored>
}

async function plain(rig: Rig): Promise<Way> {
  const gateway = await rig.startProgram('plain-files', rig.newFolder())
  const agent = await rig.startProgram('plain-files', gateway.url)
  const copy = async ({ file_id }: Stored) =>
    (await (await request(`${agent.url}/${file_id}`)).body.json()) as Stored
  return { name: 'Plain `node:http`', gateway, agent, root: gateway.url, copy }
}

async function paperclip(rig: Rig, name: string, uploads: object): Promise<Way> {
  const agent = await rig.startProgram('file-agent')
  const gateway = await serve(rig, agent, { uploads, paperclip: { timeout_ms: 240_000 } })
  async function copy(doc: Stored): Promise<Stored> {
    const connection = new Client(gateway.url)
    const output = call<{ doc: Stored }>(connection, 'copy', { doc })
    return (await output.finally(() => connection.close())).doc
  }
  return { name, gateway, agent, root: `${gateway.url}/api/paperclip/files`, copy }
}

/** Gives the seconds from the first byte sent to the last byte back. */
async function roundTrip(way: Way, pieces: number): Promise<number> {
  const all = Array<Buffer>(pieces).fill(PIECE)
  const expected = all.reduce((sum, piece) => crc32(piece, sum), 0)
  const headers = { 'content-length': `${pieces * PIECE.length}` }
  const start = performance.now()
  const sent = await request(way.root, { method: 'POST', headers, body: Readable.from(all) })
  const doc = (await sent.body.json()) as Stored
  const copy = await way.copy(doc)
  let sum = 0
  for await (const piece of (await request(`${way.root}/${copy.file_id}`)).body)
    sum = crc32(piece as Buffer, sum)
  const seconds = (performance.now() - start) / 1000
  if (sum !== expected) throw new Error(`${way.name} gave back other bytes.`)
  for (const { file_id } of [doc, copy])
    await (await request(`${way.root}/${file_id}`, { method: 'DELETE' })).body.dump()
  return seconds
}

async function measurer(way: Way) {
  await roundTrip(way, WARM_UP_PIECES)
  const sizes = () => [way.gateway, way.agent].map(({ process }) => residentMb(process.pid!))
  const before = sizes()
  const figures = { name: way.name, seconds: [] as number[], grown: [0, 0], round }
  function sample(): void {
    figures.grown = sizes().map((mb, at) => Math.max(figures.grown[at]!, mb - before[at]!))
  }
  async function round(): Promise<void> {
    const sampling = setInterval(sample, 10)
    figures.seconds.push(await roundTrip(way, PIECES).finally(() => clearInterval(sampling)))
  }
  return figures
}

function report(name: string, grown: number[], seconds: number[]) {
  return {
    Side: name,
    Seconds: seconds.length > 1 ? withSpread(seconds, 1) : seconds[0]!.toFixed(1),
    'Gateway grows by': `${grown[0]!.toFixed(0)} MB`,
    'Agent grows by': `${grown[1]!.toFixed(0)} MB`,
  }
}

/** The target is for the last of the sides. */
function print(...sides: Awaited<ReturnType<typeof measurer>>[]): void {
  const rows = sides.map(({ name, grown, seconds }) => report(name, grown, seconds))
  printTable('1 GB from the caller to the agent, and back', rows)
  printTarget(`each grows by under ${TARGET_MB} MB`, Math.max(...sides.at(-1)!.grown) < TARGET_MB)
}

export const files: Scenario = async (rig) => {
  const bare = await measurer(await plain(rig))
  const disk = await measurer(await paperclip(rig, 'Paperclip, disk', {}))
  for (let round = 0; round < ROUNDS; round++)
    for (const side of round % 2 ? [disk, bare] : [bare, disk]) await side.round()
  print(bare, disk)
  const slower = ratios(disk.seconds, bare.seconds)
  printTarget(
    `at most ${TARGET_RATIO} times the plain time; it is ${withSpread(slower, 2)}`,
    median(slower) <= TARGET_RATIO,
  )
  return { errors: 0 }
}

export const filesOnS3: Scenario = async (rig) => {
  const weed = findSeaweed()
  if (!weed) return { errors: 0 }
  const s3 = await measurer(await paperclip(rig, 'Paperclip, S3', { s3: await rig.startS3(weed) }))
  await s3.round()
  print(s3)
  return { errors: 0 }
}
