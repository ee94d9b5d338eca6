/** The ways in which gateways reach PostgreSQL. */
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { connect, createServer, type AddressInfo } from 'node:net'
import { pipeline } from 'node:stream'
import { describe, expect, it, onTestFinished } from 'vitest'
import { openssl, privateAuthority } from '../../support/certificates.js'
import { names } from '../../support/journal.js'
import { ownPostgres } from '../../support/own-servers.js'
import { pgbouncer, throughPgBouncer } from '../../support/pgbouncer.js'
import { withPort } from '../../support/postgres.js'
import { echoOrHold, holdAndResume } from '../../support/raw-agent.js'
import { clusterOn, TAKEOVER_MS } from '../rig.js'

const at = (url: string, more?: object) => ({ type: 'postgres', url, ...more })

/** Events, an answer, cancels and a slot each pass from one gateway to the other. */
async function expectAllToCross(store: object, whenBothAreUp = () => {}) {
  const { agent, node } = await clusterOn(store, echoOrHold, { worker: { max_concurrent: 1 } })
  const holder = await node()
  const id = await holder.start({ input: { hold: true } })
  const attempt = await agent.attempt()
  const other = await node()
  const [watcher, feed] = [await other.watch(`/runs/${id}/events`), await other.watch('/events')]
  await watcher.until('started')
  whenBothAreUp()

  attempt.emit('delta', { text: 'a' }).ask()
  await watcher.until('input_required')
  await feed.until('input_required')
  expect((await other.answer(id, 'yes')).status).toBe(200)
  await expect.poll(() => agent.answers).toMatchObject([{ value: 'yes' }])

  const [dropped, waiting] = [await other.start(), await other.start()]
  expect((await holder.cancel(dropped)).body.status).toBe('cancelled')
  expect((await other.cancel(id, 'enough')).body.status).toBe('cancelled')
  await expect.poll(() => agent.cancels).toMatchObject([{ paperclip_id: id, reason: 'enough' }])
  expect(await watcher.all()).toEqual(await holder.journal(id))
  expect(names(await holder.journal(waiting))).toEqual(['queued', 'started', 'completed'])
  for (const one of [holder, other]) expect((await one.call()).status).toBe(200)
  expect((await other.delete(`/runs/${id}`)).status).toBe(204)
  expect([...holder.logs, ...other.logs].filter(({ level }) => level === 'error')).toEqual([])
}

describe.skipIf(!pgbouncer)('behind PgBouncer in transaction mode', () => {
  it('events, answers and cancels cross', async () =>
    expectAllToCross(at(await throughPgBouncer(await ownPostgres()))))

  it("a dead gateway's run is taken over", async () => {
    const store = at(await throughPgBouncer(await ownPostgres()), { takeover_ms: TAKEOVER_MS })
    const { agent, node, spawn } = await clusterOn(store, holdAndResume, { resumable: true })
    const holder = await spawn()
    const id = await holder.start()
    await holder.reaches(id, { status: 'running' })
    const watcher = await (await node()).watch(`/runs/${id}/events`)
    await holder.stop('SIGKILL')
    ;(await agent.attempt(1)).emit('delta', { text: 'a' }, { seq: 2 }).complete()
    expect(names(await watcher.all())).toEqual(['started', 'delta', 'completed'])
  })
})

it('everything crosses when notifications stop, though the connections stay', async () => {
  const postgres = await ownPostgres()
  let losing = false
  /** A message from the server is a letter, a length and a body. "A" is a notification. */
  async function* withoutNotifications(chunks: AsyncIterable<Buffer>) {
    let rest = Buffer.alloc(0)
    for await (const chunk of chunks) {
      rest = Buffer.concat([rest, chunk])
      while (rest.length >= 5 && rest.length > rest.readUInt32BE(1)) {
        const message = rest.subarray(0, 1 + rest.readUInt32BE(1))
        rest = rest.subarray(message.length)
        if (!losing || message.toString('latin1', 0, 1) !== 'A') yield message
      }
    }
  }
  const proxy = createServer({ noDelay: true }, (near) => {
    const far = connect({ port: postgres.port, host: '127.0.0.1', noDelay: true })
    pipeline(near, far, withoutNotifications, near, () => {})
  }).listen(0, '127.0.0.1')
  await once(proxy, 'listening')
  onTestFinished(() => void proxy.close())
  const url = withPort(postgres.url, (proxy.address() as AddressInfo).port)
  await expectAllToCross(at(url), () => (losing = true))
})

it.skipIf(!openssl)('TLS with a checked certificate covers every connection', async () => {
  const { ca, ...tls } = privateAuthority()
  const postgres = await ownPostgres({ tls })
  const url = postgres.url.replace('127.0.0.1', 'localhost')
  await expectAllToCross(at(`${url}?sslmode=verify-full&sslrootcert=${ca}`))
  const used = `SELECT DISTINCT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
    WHERE usename = 'paperclip'`
  expect(await postgres.sql(used)).toEqual([{ ssl: true }])
})

it("the manual's role, which owns only its schema, is enough", async () => {
  const manual = readFileSync(new URL('../../../docs/guides/scale.md', import.meta.url), 'utf8')
  const postgres = await ownPostgres()
  await postgres.sql(`ALTER DATABASE paperclip OWNER TO postgres;
    REVOKE ALL ON DATABASE paperclip FROM PUBLIC;
    GRANT CONNECT ON DATABASE paperclip TO PUBLIC;
    DROP SCHEMA public;
    DROP ROLE paperclip`)
  await postgres.sql(/^CREATE ROLE[^`]*/m.exec(manual)![0])
  await expectAllToCross(at(postgres.url.replace(postgres.password, 'PASSWORD')))
})
