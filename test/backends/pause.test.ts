import { UnsecuredJWT } from 'jose'
import { describe, expect, it, onTestFinished } from 'vitest'
import type { Backend } from '../../src/gateway/backends/backend.js'
import { agentConfig, createBackend } from '../../src/gateway/backends/index.js'
import { createLog } from '../../src/gateway/log.js'
import { envelope } from '../../src/protocol/messages.js'
import { newId } from '../support/caller.js'
import { FLOOD, FOREIGN, patiently, PLAIN_PYTHON, SDKS, stalled } from './flood/agents.js'

async function connect(config: object) {
  const host = { log: createLog('silent'), maxMessageBytes: 2 ** 26, directory: '.', lost() {} }
  const backend = createBackend(agentConfig.parse(config), host)
  onTestFinished(() => backend.close())
  await backend.describe()
  return backend
}

/** With `pause`, the attempt pauses at its first piece, as one whose store is behind would. */
function send(backend: Backend, request: { action: string; input: any }, pause = false) {
  const paperclip_id = newId()
  const seen = { pieces: [] as number[], steps: [] as string[], extraMs: -1, ending: undefined }
  const context = { scope_token: new UnsecuredJWT({}).encode() }
  const meta = { timeout_ms: 60_000 }
  const connection = backend.send(
    { ...request, agent_id: 'worker', paperclip_id, attempt: 1, context, meta },
    {
      sent(extraMs) {
        seen.steps.push('sent')
        seen.extraMs = extraMs
      },
      alive() {},
      closed: (closure) => (seen.ending ??= closure),
      message({ type, payload: { event, payload } }: any) {
        if (type === 'handshake') seen.steps.push(type)
        if (event === 'completed' || event === 'failed') seen.ending = { event, ...payload }
        const text = payload?.text ?? payload?.message
        if (text?.trim() && seen.pieces.push(Number(text)) === 1 && pause) connection.pause()
      },
    },
  )
  const ended = async () => {
    await expect.poll(() => seen.ending, patiently).toBeDefined()
    connection.close(true)
    return seen.ending
  }
  return { paperclip_id, connection, seen, ended }
}

const ALL = Array.from({ length: FLOOD.pieces }, (_, n) => n)
const take = { action: 'take', input: {} }

describe.for([...SDKS, ...PLAIN_PYTHON, ...FOREIGN])('$name', ({ skip, start }) => {
  it.skipIf(skip)('is held up by a pause, and loses nothing', async () => {
    const agent = await start()
    const { connection, seen, ended } = send(await connect(agent.config), agent.request, true)
    expect(await stalled(agent)).toBeLessThan(FLOOD.pieces / 2)
    expect(seen.pieces.length).toBeLessThan(10)
    connection.resume()
    expect(await ended()).toMatchObject({ event: 'completed' })
    expect(seen.pieces).toEqual(ALL)
  })
})

describe.for([...SDKS, ...PLAIN_PYTHON])('$name', ({ skip, start }) => {
  it.skipIf(skip)('stops waiting on a cancel', async () => {
    const agent = await start()
    const backend = await connect(agent.config)
    const { paperclip_id } = send(backend, agent.request, true)
    await stalled(agent)
    await backend.deliver(envelope('cancel', { paperclip_id, attempt: 1 }))
    await expect.poll(agent.returned, patiently).toBe(true)
    expect(agent.produced()).toBeLessThan(FLOOD.pieces / 2)
  })
})

describe.for(SDKS)('$name', ({ skip, start, type }) => {
  it.skipIf(skip)('fails a run that never waits at max_unsent_bytes, and frees them', async () => {
    const backend = await connect((await start()).config)
    const run = send(backend, { action: 'reckless', input: { pieces: 5_000, size: 50_000 } })
    expect(await run.ended()).toMatchObject({
      code: 'invalid_execution_flow',
      error: expect.stringMatching(/max_unsent_bytes \(1048576\).*run\.drain\(\)/),
    })
    const smaller = send(backend, { action: 'reckless', input: { pieces: 15, size: 50_000 } })
    expect(await smaller.ended()).toMatchObject({ event: 'completed' })
  })

  it.skipIf(skip)('lets a run that never waits finish below that limit', async () => {
    const backend = await connect((await start(2 ** 28)).config)
    const run = send(backend, { action: 'reckless', input: FLOOD })
    expect(await run.ended()).toMatchObject({ event: 'completed' })
    expect(run.seen.pieces).toEqual(ALL)
  })

  it.skipIf(skip)('is given time to read a large request, and only while it does', async () => {
    const backend = await connect((await start()).config)
    const large = send(backend, { action: 'take', input: { text: 'x'.repeat(2 ** 22) } })
    const behind = send(backend, take)
    expect(await large.ended()).toMatchObject({ data: 2 ** 22 })
    await behind.ended()
    const later = send(backend, take)
    await later.ended()
    expect(large.seen.extraMs).toBeGreaterThanOrEqual(8_000)
    // In a pipe, the large request may be answered before the last byte of the next has left.
    if (type === 'http') expect(behind.seen.extraMs).toBeGreaterThanOrEqual(8_000)
    expect(later.seen.extraMs).toBe(0)
  })

  it.skipIf(skip).runIf(type === 'stdio')(
    "starts no handshake's deadline while another run has paused the pipe",
    async () => {
      const agent = await start()
      const backend = await connect(agent.config)
      const flood = send(backend, agent.request, true)
      await stalled(agent)
      const other = send(backend, take)
      await stalled(agent)
      expect(other.seen.steps).toEqual([])
      flood.connection.close(false)
      expect(await other.ended()).toMatchObject({ event: 'completed' })
    },
  )
})

it('reads a paused pipe until a handshake whose deadline runs has come', async () => {
  const agent = await SDKS.find(({ name }) => name === 'TypeScript over stdio').start()
  const backend = await connect(agent.config)
  const flood = send(backend, agent.request)
  await expect.poll(() => flood.seen.steps, { ...patiently, interval: 1 }).toContain('handshake')
  const other = send(backend, take)
  flood.connection.pause()
  await expect.poll(() => other.seen.steps, patiently).toEqual(['sent', 'handshake'])
  expect(await stalled(agent)).toBeLessThan(FLOOD.pieces)
})

it("lists an MCP server's tools while a call has paused its pipe", async () => {
  const agent = await FOREIGN.find(({ name }) => name === 'MCP over stdio').start()
  const backend = await connect(agent.config)
  send(backend, agent.request, true)
  await stalled(agent)
  expect(await backend.describe()).toHaveProperty('actions.work')
  expect(await stalled(agent)).toBeLessThan(FLOOD.pieces / 2)
})
