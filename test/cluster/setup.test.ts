import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, it } from 'vitest'
import { loadConfig } from '../../src/gateway/config/load.js'
import { tempFolder } from '../support/folder.js'
import { writeConfig } from '../support/gateway-process.js'
import { startGateway } from '../support/gateway.js'
import { echo } from '../support/raw-agent.js'
import { reservePort } from '../support/servers.js'
import { cluster, missing, ownRedis, run, serveAndDoctor } from './rig.js'

const at = (url: string, more?: object) => ({ store: { type: 'redis', url, ...more } })

describe.skipIf(missing)('setting up', () => {
  it('prefixes and databases are apart', async () => {
    const { config, redis } = await cluster(echo)
    const stores = [at(redis.url), at(redis.url, { prefix: 'other' }), at(`${redis.url}/1`)]
    const nodes = await Promise.all(stores.map((store) => startGateway({ ...config, ...store })))
    const feeds = await Promise.all(nodes.map((one) => one.watch('/events')))
    const ids: string[] = []
    for (const one of [...nodes, ...nodes]) ids.push((await one.run()).id)
    for (const [n, one] of nodes.entries()) {
      const [first, second] = [ids[n], ids[n + 3]]
      expect(await one.list()).toEqual([second, first])
      await expect
        .poll(() => feeds[n]!.events.map(({ paperclip_id }) => paperclip_id))
        .toEqual([first, first, second, second])
    }
    const keys = await redis.client.keys('*')
    expect(keys.filter((key) => !/^(paperclip|other):/.test(key))).toEqual([])
  })

  it('a newer format is refused, and left as it is', async () => {
    const { url, client } = await ownRedis()
    await client.set('paperclip:format', 999)
    await expect(startGateway(at(url))).rejects.toThrow(/holds format 999.*Upgrade/)
    expect(await client.keys('*')).toEqual(['paperclip:format'])
  })

  it('a Redis that is absent, full or without that database is named', async () => {
    const { port } = await reservePort()
    await expect(startGateway(at(`redis://127.0.0.1:${port}`))).rejects.toThrow(
      new RegExp(`${port}.*ECONNREFUSED.*store.url`),
    )
    const { url, client } = await ownRedis()
    await expect(startGateway(at(`${url}/99`))).rejects.toThrow(/DB index is out of range/)
    await client.config('SET', 'maxmemory', 1)
    await expect(startGateway(at(url))).rejects.toThrow(/maxmemory/)
  })

  it('start-up and doctor warn of eviction and of missing persistence', async () => {
    const warnings = /maxmemory-policy to noeviction.*appendonly to yes/s
    const weak = await ownRedis(['--appendonly', 'no', '--maxmemory-policy', 'allkeys-lru'])
    expect(JSON.stringify((await startGateway(at(weak.url))).logs)).toMatch(warnings)
    expect((await run('doctor', at(weak.url))).text).toMatch(warnings)
    const sound = await startGateway(at((await ownRedis()).url))
    expect(JSON.stringify(sound.logs)).not.toMatch(/maxmemory|appendonly/)
  })

  it('a wrong password is named, and never printed', async () => {
    const { url } = await ownRedis(['--requirepass', 'p@ss/100%'])
    const signed = (password: string) => at(url.replace('//', `//:${password}@`))
    for (const { code, text } of await serveAndDoctor(signed('hunter2'))) {
      expect([code, text]).toEqual([1, expect.stringContaining('user and password in store.url')])
      expect(text).not.toContain('hunter2')
    }
    await expect(startGateway(at(url))).rejects.toThrow('user and password in store.url')
    expect(await (await startGateway(signed(encodeURIComponent('p@ss/100%')))).list()).toEqual([])
  })

  it('a missing bullmq gives the command that installs it', async () => {
    const folder = tempFolder()
    const hooks = `export const resolve = (name, context, next) =>
      next(name === 'bullmq' ? 'bullmq-is-absent' : name, context)`
    writeFileSync(join(folder, 'hooks.mjs'), hooks)
    const register = join(folder, 'register.mjs')
    writeFileSync(
      register,
      `(await import('node:module')).register('./hooks.mjs', import.meta.url)`,
    )
    const flags = ['--import', pathToFileURL(register).href]
    for (const { code, text } of await serveAndDoctor(at((await ownRedis()).url), flags)) {
      expect([code, text]).toEqual([1, expect.stringContaining('npm install bullmq@6 ioredis@6')])
    }
  })
})

describe('the settings', () => {
  const url = 'redis://127.0.0.1:6379'
  const load = (store: object) => loadConfig(writeConfig({ store }, tempFolder())).store

  it.each([
    [{ url: undefined }, /store\.url/],
    [{ url: '127.0.0.1:6379' }, /store\.url must be a redis:\/\//],
    [{ url: 'http://:hunter2@127.0.0.1' }, /store\.url must be a redis:\/\//],
    [{ url: 'redis://' }, /store\.url must .*host/],
    [{ url: 'redis://:hunter2#1@127.0.0.1' }, /store\.url .*percent-encode/],
    [{ url: 'redis://:hunter2%@127.0.0.1' }, /store\.url .*percent-encode/],
    [{ url: `${url}/runs` }, /store\.url may have only a number/],
    [{ prefix: 'my app' }, /store\.prefix must be 1 to 64/],
    [{ takeover_ms: 15 }, /store\.takeover_ms .*1,?000/],
    [{ path: 'runs.db' }, /store\.path is not a known field/],
    [{ type: 'valkey' }, /store\.type .*redis/],
    [{ type: undefined }, /store\.url .*type: redis/],
  ])('refuse %j', (store, words) => {
    const loading = () => load({ type: 'redis', url, ...store })
    expect(loading).toThrow(words)
    expect(loading).not.toThrow('hunter2')
  })

  it('take any letter case, so that REDISS still means TLS', () => {
    expect(load({ type: 'Redis', url: 'REDISS://:Ab@127.0.0.1' })).toMatchObject({
      type: 'redis',
      url: 'rediss://:Ab@127.0.0.1',
    })
  })
})
