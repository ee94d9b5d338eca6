import { join } from 'node:path'
import { Redis } from 'ioredis'
import Database from 'libsql'
import type { Envelope, ResponsePayload } from 'paperclip-protocol'
import type { Dispatcher } from 'undici'
import { connect, post } from '../calls.js'
import { fillConversations, fillTurns, turnText, withStore } from '../fill-conversations.js'
import { get } from '../journals.js'
import { inTurn, stop, time } from '../pairs.js'
import { median, printTable, printTarget } from '../report.js'
import type { Rig, Scenario, Server } from '../rig.js'
import { serve } from '../sides/paperclip.js'

/** The agent gets the last 100 turns, so from `SHORT` on every turn is sent as much. */
const [SHORT, LONG] = [100, 1_000]
const [FEW, MANY] = [100, 100_000]
const [SAMPLES, PAGE] = [50, 50]
const TARGET_RATIO = 1.5

type Settings = { path: string } | { type: 'redis'; url: string }
type Row = [what: string, small: number, large: number]

const STORES: Record<string, (rig: Rig) => Promise<Settings>> = {
  SQLite: async (rig) => ({ path: join(rig.newFolder(), 'runs.db') }),
  Redis: async (rig) => ({ type: 'redis', url: await rig.startRedis() }),
}

/** Any wrong reply throws. */
export const conversations: Scenario = async (rig, agent) => {
  for (const [name, newStore] of Object.entries(STORES)) {
    const [small, large] = [await newStore(rig), await newStore(rig)]
    const { user, rows } = await measureTurns(rig, agent, small)
    report(`${name}: at turn ${SHORT}, and at turn ${LONG}`, rows)
    const lists = await measureLists(rig, agent, user, small, large)
    report(`${name}: with ${FEW} conversations, and with ${MANY}`, lists)
  }
  return { errors: 0 }
}

async function measureTurns(rig: Rig, agent: Server, store: Settings) {
  async function bytesPerTurn(connection: Dispatcher, id: string, last: number): Promise<number> {
    const before = await bytesIn(store)
    for (let n = last - SHORT + 1; n <= last; n++) await takeTurn(connection, id, n)
    return ((await bytesIn(store)) - before) / SHORT
  }
  let gateway = await serve(rig, agent, { store })
  let connection = connect(gateway.url, 1)
  // A store's first turn also pays for what is made only once.
  await takeTurn(connection, 'first', 1)
  const early = await bytesPerTurn(connection, 'short', SHORT)
  await connection.close()
  await stop(gateway)

  const user = await withStore(store, async (opened) => {
    const [made] = await opened.conversations.idle(Date.now(), 1)
    await fillTurns(opened, made!.user, 'long', LONG - SHORT)
    return made!.user
  })
  gateway = await serve(rig, agent, { store })
  connection = connect(gateway.url, 1)
  const late = await bytesPerTurn(connection, 'long', LONG)
  const times = await compare((side, round) =>
    takeTurn(connection, side ? 'long' : 'short', (side ? LONG : SHORT) + round + 1),
  )
  await connection.close()
  await stop(gateway)
  const rows: Row[] = [
    ['A turn, to its response (ms)', ...times],
    ['Storage that a turn adds (KB)', early / 1000, late / 1000],
  ]
  return { user, rows }
}

async function measureLists(rig: Rig, agent: Server, user: string, ...stores: Settings[]) {
  for (const [side, store] of stores.entries())
    await withStore(store, (opened) => fillConversations(opened, user, side ? MANY : FEW))
  const gateways = await Promise.all(stores.map((store) => serve(rig, agent, { store })))
  const connections = gateways.map(({ url }) => connect(url, 1))
  async function list(side: number): Promise<void> {
    const page = await get(connections[side]!, `/conversations?limit=${PAGE}`)
    const { conversations } = JSON.parse(page) as { conversations: unknown[] }
    if (conversations.length !== PAGE) throw new Error(`Wrong conversations: ${page}`)
  }
  await compare(list) // warms up
  const rows: Row[] = [[`A list of ${PAGE} (ms)`, ...(await compare(list))]]
  await Promise.all(connections.map((connection) => connection.close()))
  await Promise.all(gateways.map(stop))
  return rows
}

/** The agent's result says how many messages it got, and which was last. */
async function takeTurn(connection: Dispatcher, conversation_id: string, n: number) {
  const input = { messages: [{ role: 'user', content: turnText(n) }] }
  const request = { agent_id: 'bench', action: 'chat', input, meta: { conversation_id } }
  const body = await post(connection, 'request', request)
  const { payload } = (await body.json()) as Envelope<'response', ResponsePayload<{ text: string }>>
  const expected = `${2 * Math.min(n - 1, SHORT) + 1} ${turnText(n)}`
  if (payload.status !== 'success' || payload.data.text !== expected)
    throw new Error(`Wrong reply to turn ${n}: ${JSON.stringify(payload)}`)
}

/** The median time of each side, as they take turns. */
async function compare(call: (side: number, round: number) => Promise<void>) {
  const times: number[][] = [[], []]
  for (let round = 0; round < SAMPLES; round++)
    for (const side of inTurn(round)) times[side]!.push(await time(() => call(side, round)))
  return times.map(median) as [number, number]
}

/** The pages in use, or the memory of every key. */
async function bytesIn(store: Settings): Promise<number> {
  if ('url' in store) {
    const redis = new Redis(store.url)
    const keys = await redis.keys('*')
    const sizes = await Promise.all(keys.map((key) => redis.memory('USAGE', key, 'SAMPLES', 0)))
    redis.disconnect()
    return sizes.reduce((sum: number, size) => sum + (size ?? 0), 0)
  }
  const db = new Database(store.path)
  const used = `SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size`
  const [bytes] = db.prepare(used).raw().get() as [number]
  db.close()
  return bytes
}

function report(title: string, rows: Row[]): void {
  printTable(
    title,
    rows.map(([What, small, large]) => ({
      What,
      Small: small.toFixed(2),
      Large: large.toFixed(2),
      Ratio: (large / small).toFixed(2),
    })),
  )
  const met = rows.every(([, small, large]) => large / small <= TARGET_RATIO)
  printTarget(`at most ${TARGET_RATIO} times as much`, met)
}
