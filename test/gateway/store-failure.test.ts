import { execFileSync } from 'node:child_process'
import {
  chmodSync,
  copyFileSync,
  existsSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import Database from 'libsql'
import { describe, expect, it, onTestFinished } from 'vitest'
import { newId } from '../support/caller.js'
import { tempFolder } from '../support/folder.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startGateway } from '../support/gateway.js'
import { names, textOf } from '../support/journal.js'
import { findProgram } from '../support/programs.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'

const linux = process.platform === 'linux'
const prlimit = linux ? findProgram('prlimit') : undefined
const PAGE = 4096

async function sqlite() {
  const folder = tempFolder()
  const path = join(folder, 'runs.db')
  const agent = await rawAgent(echoOrHold)
  const config = { store: { type: 'sqlite', path }, agents: { worker: agent.config } }
  return { folder, path, agent, config }
}

describe.skipIf(!prlimit)('a store that cannot grow', () => {
  async function limitable() {
    const { folder, agent, config } = await sqlite()
    const gateway = await spawnGateway(config, folder)
    const limit = (bytes: number | 'unlimited') =>
      execFileSync(prlimit!, [`--pid=${gateway.child.pid}`, `--fsize=${bytes}:`])
    const readiness = () => expect.poll(async () => (await fetch(`${gateway.url}/readyz`)).status)
    return { agent, gateway, limit, readiness }
  }

  it('refuses runs in every mode with no handshake, and recovers by itself', async () => {
    const { agent, gateway, limit, readiness } = await limitable()
    const { id, events } = await gateway.run()
    limit(0)
    const paperclip_id = newId()
    for (const headers of [{ accept: 'text/event-stream' }, { prefer: 'respond-async' }, {}]) {
      const reply = await gateway.call({ paperclip_id }, headers as Record<string, string>)
      expect(reply).toMatchObject({ status: 503, code: 'overloaded', body: { type: 'response' } })
      expect(reply.metadata.error).toMatch(/store is failing.*disk/)
      expect(reply.headers.has('retry-after')).toBe(true)
    }
    await readiness().toBe(503)
    expect(agent.attempts).toHaveLength(1)
    expect(await gateway.list()).toEqual([id])
    expect(await gateway.journal(id)).toEqual(events)

    limit('unlimited')
    await readiness().toBe(200)
    expect((await gateway.call({ paperclip_id })).status).toBe(200)
  })

  it('shows no event until it is stored, and loses none', async () => {
    const { agent, gateway, limit, readiness } = await limitable()
    const stream = await gateway.stream({ input: { hold: true } })
    await stream.until('started')
    limit(0)
    ;(await agent.attempt()).emit('delta', { text: 'kept' }).complete()
    await readiness().toBe(503)
    expect(names(stream.events)).toEqual(['started'])
    limit('unlimited')
    expect(names(await stream.all())).toEqual(['started', 'delta', 'completed'])
    expect(textOf(stream.events)).toBe('kept')
  })

  it('holds exactly the runs that got a handshake as it filled up', async () => {
    const { agent, gateway, limit } = await limitable()
    limit(1_000_000)
    const accepted: string[] = []
    const input = { hold: true, text: 'x'.repeat(20_000) }
    await Promise.all(
      Array.from({ length: 4 }, async () => {
        for (let n = 0; n < 20; n++) {
          const { status, body } = await gateway.call({ input }, { prefer: 'respond-async' })
          if (status === 202) accepted.push(body.payload.paperclip_id)
          else expect(status).toBe(503)
        }
      }),
    )
    expect(accepted.length).toBeGreaterThan(0)
    expect(accepted.length).toBeLessThan(80)
    const next = await gateway.crashAndRestart()
    expect((await next.list('limit=100')).sort()).toEqual(accepted.sort())
    for (const { request } of agent.attempts) expect(accepted).toContain(request.paperclip_id)
  })

  it('does not keep the gateway from stopping', async () => {
    const { gateway, limit } = await limitable()
    const id = await gateway.start({ input: { hold: true } })
    await gateway.reaches(id, { status: 'running' })
    limit(0)
    expect(await gateway.stop('SIGTERM')).toBe(0)
    expect((await (await gateway.successor()).journal(id)).at(-1).payload.code).toBe('interrupted')
  })

  it('stops start-up, and names the file and the disk', async () => {
    const { folder, config } = await sqlite()
    await expect(spawnGateway(config, folder, [prlimit!, '--fsize=0'])).rejects.toThrow(
      /Exit code [1-9].*runs\.db.*disk/s,
    )
  })
})

describe('a store that another program locks', () => {
  /** The gateway is a process of its own, so this one is the other program. */
  function lock(path: string, begin = 'BEGIN IMMEDIATE') {
    const db = new Database(path, { timeout: 5_000 })
    onTestFinished(() => void db.close())
    db.exec(begin)
    return () => void db.exec('ROLLBACK')
  }

  it('only delays writes for a short while, and serves reads meanwhile', async () => {
    const { folder, path, agent, config } = await sqlite()
    const gateway = await spawnGateway(config, folder)
    const [kept, doomed] = [await gateway.run(), await gateway.run()]
    const stream = await gateway.stream({ input: { hold: true } })
    await stream.until('started')

    const unlock = lock(path)
    agent.attempts[2]!.complete()
    const writes = Promise.all([gateway.call(), gateway.delete(`/runs/${doomed.id}`)])
    await sleep(300)
    expect(await gateway.journal(kept.id)).toEqual(kept.events)
    expect((await fetch(`${gateway.url}/readyz`)).status).toBe(200)
    expect(names(stream.events)).toEqual(['started'])
    unlock()

    expect((await writes).map(({ status }) => status)).toEqual([200, 204])
    expect(names(await stream.all())).toEqual(['started', 'completed'])
    expect((await gateway.call()).status).toBe(200)
    expect(gateway.logs.filter(({ msg }) => /failing/.test(msg))).toEqual([])
  })

  it('refuses runs under a long lock, names it, and works as soon as it has gone', async () => {
    const { folder, path, config } = await sqlite()
    const gateway = await spawnGateway(config, folder)
    const unlock = lock(path)
    const reply = await gateway.call()
    expect(reply).toMatchObject({ status: 503, code: 'overloaded' })
    expect(reply.metadata.error).toContain('another program has locked it')
    unlock()
    await expect.poll(async () => (await fetch(`${gateway.url}/readyz`)).status).toBe(200)
    expect((await gateway.call()).status).toBe(200)
  })

  it('delays start-up', async () => {
    const { folder, path, config } = await sqlite()
    await (await spawnGateway(config, folder)).stop('SIGTERM')
    rmSync(`${path}.lock`)
    const unlock = lock(path)
    const starting = spawnGateway(config, folder)
    await expect.poll(() => existsSync(`${path}.lock`)).toBe(true)
    await sleep(300)
    unlock()
    expect((await (await starting).call()).status).toBe(200)
  })

  it('has a deleted run cleared from its log once a short read is over', async () => {
    const { folder, path, config } = await sqlite()
    const gateway = await spawnGateway(config, folder)
    const { id } = await gateway.run({ input: { text: 'needle' } })
    const unlock = lock(path, 'BEGIN; SELECT count(*) FROM runs')
    const deleted = gateway.delete(`/runs/${id}`)
    await expect.poll(() => gateway.list()).toEqual([])
    unlock()
    expect((await deleted).status).toBe(204)
    for (const file of [path, `${path}-wal`])
      expect(readFileSync(file).includes('needle')).toBe(false)
  })
})

describe('a store that has been used', () => {
  /** A copy of the one file that a stopped gateway leaves. */
  async function used() {
    const [original, made] = [await sqlite(), await sqlite()]
    const gateway = await startGateway(original.config, original.folder)
    const { id } = await gateway.run({ input: { text: 'needle' } })
    await gateway.instance.close()
    copyFileSync(original.path, made.path)
    return { ...made, id }
  }

  it('stops start-up once it is read-only', async () => {
    const { folder, path, config } = await used()
    chmodSync(path, 0o400)
    // Root may write to any file until it gives up that capability.
    const launcher =
      process.getuid?.() === 0 ? [findProgram('setpriv')!, '--bounding-set=-dac_override'] : []
    await expect(spawnGateway(config, folder, launcher)).rejects.toThrow(
      /Exit code [1-9].*runs\.db.*read-only/s,
    )
  })

  it.each([
    ['overwritten', (path: string) => writeFileSync(path, 'not a database\n'.repeat(1000))],
    ['cut short', (path: string) => truncateSync(path, 2 * PAGE)],
    [
      'damaged past its first page',
      (path: string) => writeFileSync(path, readFileSync(path).fill(0xff, PAGE)),
    ],
  ])('stops start-up once it is %s, and is left as it was', async (_, damage) => {
    const { folder, path, config } = await used()
    damage(path)
    const before = readFileSync(path).subarray(PAGE)
    await expect(spawnGateway(config, folder)).rejects.toThrow(
      /Exit code [1-9].*runs\.db.*damaged.*Restore a backup/s,
    )
    expect(readFileSync(path).subarray(PAGE).equals(before)).toBe(true)
  })

  it('gives overloaded where damage is found only later', async () => {
    const { folder, path, agent, config, id } = await used()
    const file = readFileSync(path)
    const page = Math.floor(file.indexOf('needle') / PAGE) * PAGE
    writeFileSync(path, file.fill(0xff, page, page + PAGE))
    const gateway = await spawnGateway(config, folder)
    for (const reply of [
      await gateway.get(`/runs/${id}`),
      await gateway.call({}, { prefer: 'respond-async' }),
    ]) {
      expect(reply).toMatchObject({
        status: 503,
        metadata: { error: expect.stringContaining('damaged') },
      })
      expect(reply.text).not.toContain(folder)
    }
    expect(agent.attempts).toEqual([])
  })
})
