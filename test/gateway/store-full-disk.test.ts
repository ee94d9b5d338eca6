import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { tempFolder } from '../support/folder.js'
import { spawnGateway } from '../support/gateway-process.js'
import { names } from '../support/journal.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'

const canMount = spawnSync('unshare', ['-rm', 'nsenter', '--version']).status === 0
const MB = 1024 * 1024

type Gateway = Awaited<ReturnType<typeof spawnGateway>>

/** A real file system of that size, in a namespace that outlives the gateways that enter it. */
async function smallDisk(megabytes = 8) {
  const folder = tempFolder()
  const disk = join(folder, 'disk')
  mkdirSync(disk)
  const mount = `mount -t tmpfs -o size=${megabytes}m none "$0" && echo && exec cat`
  const holder = spawn('unshare', ['-rm', 'sh', '-c', mount, disk])
  onTestFinished(() => void holder.kill())
  await once(holder.stdout, 'data')
  const enter = ['-t', String(holder.pid), '-U', '-m', '--preserve-credentials']
  const agent = await rawAgent(echoOrHold)
  const serve = (paperclip = {}, name = 'runs.db') => {
    const store = { type: 'sqlite', path: join(disk, name) }
    const config = { store, paperclip, agents: { worker: agent.config } }
    return spawnGateway(config, folder, ['nsenter', ...enter])
  }
  const ballast = `/proc/${holder.pid}/root${disk}/ballast`
  return {
    agent,
    serve,
    /** Takes whatever room is left, as another program might. */
    stuff: () =>
      expect(() => writeFileSync(ballast, Buffer.alloc(megabytes * MB))).toThrow(/ENOSPC/),
    unstuff: () => rmSync(ballast),
    makeReadOnly: () => execFileSync('nsenter', [...enter, 'mount', '-o', 'remount,bind,ro', disk]),
  }
}

const runOf = (bytes: number) => ({ input: { text: 'x'.repeat(bytes) } })
const start = (gateway: Gateway, bytes: number) =>
  gateway.call(runOf(bytes), { prefer: 'respond-async' })
const readiness = (gateway: Gateway) =>
  expect.poll(async () => (await fetch(`${gateway.url}/readyz`)).status)

/** Adds runs until one is refused, and gives the ids of those that have completed. */
async function fillUp(gateway: Gateway, bytes = 50_000): Promise<string[]> {
  const ids: string[] = []
  for (;;) {
    const reply = await start(gateway, bytes)
    if (reply.status !== 202) {
      expect(reply).toMatchObject({ status: 503, code: 'overloaded' })
      expect(reply.metadata.error).toContain('the disk is full')
      expect(ids.length).toBeGreaterThan(1)
      return ids
    }
    const id = reply.body.payload.paperclip_id
    let status = ''
    const ready = async () => (await fetch(`${gateway.url}/readyz`)).ok
    const isSettled = async () =>
      (status = (await gateway.snapshot(id)).status) === 'completed' || !(await ready())
    await expect.poll(isSettled, { interval: 2 }).toBe(true)
    if (status === 'completed') ids.push(id)
  }
}

async function expectToWork(gateway: Gateway): Promise<void> {
  await readiness(gateway).toBe(200)
  for (let n = 0; n < 10; n++) expect((await gateway.call(runOf(20_000))).status).toBe(200)
}

describe.skipIf(!canMount)('a store whose runs have filled the disk', () => {
  it.each([
    [8, 50_000],
    [64, 3 * MB],
  ])('is freed by DELETE, time after time (%i MB, runs of %i bytes)', async (megabytes, bytes) => {
    const gateway = await (await smallDisk(megabytes)).serve()
    for (let round = 0; round < 2; round++) {
      for (const id of await fillUp(gateway, bytes)) {
        expect((await gateway.delete(`/runs/${id}`)).status).toBe(204)
      }
      await expectToWork(gateway)
    }
  })

  it('is freed by the deletion of a conversation', async () => {
    const disk = await smallDisk()
    disk.agent.script = (attempt) => attempt.begin().complete({ text: 'x'.repeat(50_000) })
    const gateway = await disk.serve()
    const turn = { input: { messages: [{ role: 'user', content: 'Hello' }] } }
    const take = () => gateway.call({ ...turn, meta: { conversation_id: 'c1' } })
    for (let n = 0; n < 10; n++) await take()
    disk.stuff()
    await expect.poll(async () => (await take()).metadata.error).toContain('the disk is full')
    expect((await gateway.delete('/conversations/c1')).status).toBe(204)
    await readiness(gateway).toBe(200)
    expect((await take()).status).toBe(200)
    expect((await gateway.get('/conversations/c1')).body.turns).toHaveLength(1)
  })

  it('is freed by the sweep', async () => {
    const disk = await smallDisk()
    const gateway = await disk.serve({ retention_ms: 2_000, cleanup_interval_ms: 100 })
    for (let n = 0; n < 10; n++) await gateway.call(runOf(50_000))
    disk.stuff()
    await expect.poll(() => gateway.list()).toEqual([])
    await expectToWork(gateway)
  })

  it.each(['SIGTERM', 'SIGKILL'] as const)(
    'is freed by a restart with a lower retention_ms, after %s',
    async (signal) => {
      const disk = await smallDisk()
      const first = await disk.serve()
      await fillUp(first)
      await first.stop(signal)
      const second = await disk.serve({ retention_ms: 1_000, cleanup_interval_ms: 100 })
      await expect.poll(() => second.list()).toEqual([])
      await expectToWork(second)
    },
  )
})

describe.skipIf(!canMount)('a store on a disk that something else has filled', () => {
  it('lets live runs end, and takes new ones once there is room', async () => {
    const disk = await smallDisk()
    const gateway = await disk.serve()
    const stream = await gateway.stream({ input: { hold: true } })
    await stream.until('started')
    disk.stuff()
    disk.agent.attempts[0]!.complete({ text: 'x'.repeat(50_000) })
    await readiness(gateway).toBe(503)
    await expect.poll(() => names(stream.events)).toEqual(['started', 'completed'])
    expect((await gateway.call()).metadata.error).toContain('the disk is full')
    disk.unstuff()
    await expectToWork(gateway)
  })

  it('starts, and sweeps', async () => {
    const disk = await smallDisk()
    const first = await disk.serve()
    for (let n = 0; n < 10; n++) await first.call(runOf(50_000))
    await first.stop('SIGTERM')
    disk.stuff()
    const second = await disk.serve({ retention_ms: 1_000, cleanup_interval_ms: 100 })
    await expect.poll(() => second.list()).toEqual([])
    await expectToWork(second)
  })
})

describe.skipIf(!canMount)('a read-only file system', () => {
  it('stops start-up under that name, whether or not the store exists', async () => {
    const disk = await smallDisk()
    await (await disk.serve()).stop('SIGTERM')
    disk.makeReadOnly()
    for (const name of ['runs.db', 'new.db', 'new/folder/runs.db']) {
      await expect(disk.serve({}, name)).rejects.toThrow(/read-only file system\. Mount it/)
    }
  })
})
