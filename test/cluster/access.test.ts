import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { connect, type AddressInfo } from 'node:net'
import { once } from 'node:events'
import { join } from 'node:path'
import { pipeline } from 'node:stream'
import { createServer } from 'node:tls'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { aclFor } from '../../src/gateway/stores/redis/acl.js'
import { node } from '../cli/command.js'
import { tempFolder } from '../support/folder.js'
import { spawnGateway, writeConfig } from '../support/gateway-process.js'
import { startGateway } from '../support/gateway.js'
import { findProgram } from '../support/programs.js'
import { echo, echoOrHold } from '../support/raw-agent.js'
import { cluster, missing } from './rig.js'

const manual = readFileSync(new URL('../../docs/scaling.md', import.meta.url), 'utf8')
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
    const main = join(import.meta.dirname, '../../dist/cli/main.js')
    const file = writeConfig(config, tempFolder())
    const { code, stdout } = await node([main, 'doctor', '-c', file, '-p', '0']).done
    expect([code, stdout]).toEqual([1, expect.stringMatching(/may not run eval.*-@dangerous/s)])
    expect(stdout).not.toContain('PASSWORD')
    expect(await admin.info('keyspace')).not.toContain('keys=')
  })
})

it.skipIf(missing || !findProgram('openssl'))(
  'rediss:// names its host on every connection',
  async () => {
    const folder = tempFolder()
    const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')]
    const request =
      'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost'
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], {
      stdio: 'pipe',
    })
    const { redis, config } = await cluster(echo)
    const names = new Set<unknown>()
    const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) => {
      names.add(socket.servername)
      pipeline(socket, connect(Number(new URL(redis.url).port), '127.0.0.1'), socket, () => {})
    }).listen(0, '127.0.0.1')
    await once(proxy, 'listening')
    onTestFinished(() => void proxy.close())
    const store = {
      type: 'redis',
      url: `rediss://localhost:${(proxy.address() as AddressInfo).port}`,
    }

    await expect(startGateway({ store })).rejects.toThrow(/self.signed certificate/)
    vi.stubEnv('NODE_EXTRA_CA_CERTS', cert)
    onTestFinished(() => void vi.unstubAllEnvs())
    const gateway = await spawnGateway({ ...config, store })
    expect((await gateway.call({})).status).toBe(200)
    expect([...names]).toEqual(['localhost'])
  },
)
