import { readFileSync } from 'node:fs'
import { connect, type AddressInfo } from 'node:net'
import { once } from 'node:events'
import { pipeline } from 'node:stream'
import { createServer } from 'node:tls'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { aclFor } from '../../src/gateway/stores/redis/acl.js'
import { openssl, privateAuthority } from '../support/certificates.js'
import { freePort } from '../support/free-port.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startGateway } from '../support/gateway.js'
import { textOf } from '../support/journal.js'
import { echo, echoOrHold, holdAndResume, type Script } from '../support/raw-agent.js'
import { cluster, missing, run, TAKEOVER_MS } from './rig.js'

const manual = readFileSync(new URL('../../docs/guides/scale.md', import.meta.url), 'utf8')
const SETUSER = /^ACL (SETUSER .*)$/m.exec(manual)![1]!

/** A Redis with the manual's user, changed by `rules`, and a configuration that signs in as it. */
async function withUser(...rules: string[]) {
  const { redis, config } = await cluster(echoOrHold, { worker: { max_concurrent: 1 } })
  await redis.client.call('ACL', ...SETUSER.split(' '), ...rules)
  const url = `${redis.url.replace('//', '//paperclip:PASSWORD@')}/1`
  return { admin: redis.client, config: { ...config, store: { type: 'redis', url } } }
}

describe.skipIf(missing)("the manual's ACL", () => {
  it('is enough to run, queue, cancel, delete and hand over', async () => {
    expect(SETUSER).toContain(aclFor('paperclip'))
    const { admin, config } = await withUser()
    const first = await startGateway(config)
    const start = async (input: object) =>
      (await first.call({ input }, { prefer: 'respond-async' })).body.payload.paperclip_id
    const [held, dropped, waiting] = [await start({ hold: true }), await start({}), await start({})]
    const second = await startGateway(config)
    for (const id of [dropped, held]) {
      const reply = await fetch(`${second.url}/api/paperclip/runs/${id}`, { method: 'DELETE' })
      expect(reply.status).toBe(204)
    }
    await second.reaches(waiting, { status: 'completed' })
    await first.instance.close()
    expect((await second.call({})).status).toBe(200)
    expect(await second.list()).toHaveLength(2)
    expect(await admin.call('ACL', 'LOG')).toEqual([])
  })

  it.each([
    ['-@scripting', 'run eval, which is in @scripting'],
    ['-evalsha', 'run evalsha'],
    ['-@stream', 'run xrange, xtrim, xadd'],
    ['-@blocking', 'run bzpopmin'],
    ['-info', 'run info'],
    ['resetkeys', 'use the keys paperclip:*'],
    ['resetchannels', 'run publish, subscribe (the channel is paperclip:news:1)'],
  ])('with %s is refused at start-up', async (rule, words) => {
    const { config } = await withUser(rule)
    await expect(startGateway(config)).rejects.toThrow(`may not ${words}. Give it this ACL: ~`)
  })

  it('is what the doctor prescribes', async () => {
    const { admin, config } = await withUser('-@scripting')
    const { code, text } = await run('doctor', config)
    expect([code, text]).toEqual([1, expect.stringMatching(/may not run eval.*-@dangerous/s)])
    expect(text).not.toContain('PASSWORD')
    expect(await admin.info('keyspace')).not.toContain('keys=')
  })
})

describe.skipIf(missing || !openssl)('rediss://', () => {
  function trust(ca: string) {
    vi.stubEnv('NODE_EXTRA_CA_CERTS', ca)
    onTestFinished(() => void vi.unstubAllEnvs())
  }

  /** A Redis that serves TLS itself, with a certificate from a private authority. */
  async function overTls(script?: Script, clients = 'no', authority = privateAuthority()) {
    const [{ ca, key, cert }, port] = [authority, await freePort()]
    const files = ['--tls-key-file', key, '--tls-cert-file', cert, '--tls-ca-cert-file', ca]
    const flags = ['--port', '0', '--tls-port', `${port}`, '--tls-auth-clients', clients, ...files]
    // Otherwise a Redis that is killed may lose its last writes.
    flags.push('--appendfsync', 'always')
    const store = { url: `rediss://localhost:${port}`, takeover_ms: TAKEOVER_MS }
    return { ca, authority, ...(await cluster(script, { flags, store, resumable: true })) }
  }

  it('carries a run through a restart of Redis, a takeover and a clean stop', async () => {
    const { ca, agent, redis, spawn } = await overTls(holdAndResume)
    trust(ca)
    const holder = await spawn()
    const id = await holder.start()
    const first = await agent.attempt()
    await holder.reaches(id, { status: 'running' })
    await redis.stop()
    await redis.start()
    first.emit('delta', { text: 'a' }, { seq: 2 })
    await holder.reaches(id, { last_seq: 2 })

    const other = await spawn()
    const watcher = await other.watch(`/runs/${id}/events`)
    const sent = agent.attempts.length
    await holder.stop('SIGKILL')
    const text = 'b'.repeat(1_000_000)
    ;(await agent.attempt(sent)).emit('delta', { text }, { seq: 3 }).complete()
    expect(textOf(await watcher.all()) === `a${text}`).toBe(true)
    expect(await other.stop('SIGTERM')).toBe(0)
  })

  it('names each fault of TLS, with the next step', async () => {
    const { ca, authority, config } = await overTls()
    const at = (from: string, to: string) => ({
      store: { type: 'redis', url: (config.store as any).url.replace(from, to) },
    })
    await expect(startGateway(config)).rejects.toThrow(/certificate.*NODE_EXTRA_CA_CERTS/)
    await expect(startGateway(at('rediss', 'redis'))).rejects.toThrow(/TLS.*rediss:\/\//)
    trust(ca)
    const mutual = await overTls(undefined, 'yes', authority)
    const doctors = [at('localhost', '127.0.0.1'), mutual.config].map((it) => run('doctor', it))
    expect(await Promise.all(doctors)).toEqual([
      { code: 1, text: expect.stringContaining('use a host that its certificate names') },
      { code: 1, text: expect.stringContaining('tls-auth-clients to no') },
    ])
  })

  it('names its host on every connection', async () => {
    const { ca, key, cert } = privateAuthority()
    const { redis, config } = await cluster(echo)
    const names = new Set<unknown>()
    const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) => {
      names.add(socket.servername)
      pipeline(socket, connect(Number(new URL(redis.url).port), '127.0.0.1'), socket, () => {})
    }).listen(0, '127.0.0.1')
    await once(proxy, 'listening')
    onTestFinished(() => void proxy.close())
    const url = `rediss://localhost:${(proxy.address() as AddressInfo).port}`

    trust(ca)
    const gateway = await spawnGateway({ ...config, store: { type: 'redis', url } })
    expect((await gateway.call({})).status).toBe(200)
    expect([...names]).toEqual(['localhost'])
  })
})
