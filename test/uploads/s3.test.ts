import { randomUUID } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, it } from 'vitest'
import { loadConfig } from '../../src/gateway/config/load.js'
import { FileCollector } from '../../src/gateway/files/collector.js'
import { s3Blobs } from '../../src/gateway/files/s3.js'
import { createLog } from '../../src/gateway/log.js'
import { checkUploads } from '../../src/tooling/doctor/uploads.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startGateway } from '../support/gateway.js'
import { findSeaweed, startSeaweed } from '../support/seaweedfs.js'
import { reservePort } from '../support/servers.js'
import { watchStores } from '../support/store.js'
import { filesAt } from '../support/uploads.js'
import { keepsFiles } from './behaviour.js'

const weed = findSeaweed()

describe.skipIf(!weed)('on SeaweedFS', () => {
  let folder: string
  let service: Awaited<ReturnType<typeof startSeaweed>>
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'paperclip-s3-'))
    service = await startSeaweed(weed!, folder)
  })
  afterAll(async () => {
    await service?.stop()
    rmSync(folder, { recursive: true, force: true })
  })

  function newPlace() {
    const Prefix = `${randomUUID()}/`
    const at = { Bucket: service.settings.bucket, Prefix }
    async function contents() {
      const { Contents = [] } = await service.client.listObjectsV2(at)
      const { Uploads = [] } = await service.client.listMultipartUploads(at)
      return [...Contents, ...Uploads].map(({ Key }) => Key!.slice(Prefix.length)).filter(Boolean)
    }
    return { settings: { s3: { ...service.settings, prefix: Prefix } }, contents }
  }

  keepsFiles(newPlace)

  it('clears away the parts that a killed gateway has sent', async () => {
    const { settings, contents } = newPlace()
    const first = await spawnGateway({ uploads: settings })
    filesAt(first)
      .begin()
      .write(Buffer.alloc(12 * 1024 * 1024))
    await expect.poll(contents).toHaveLength(1)
    const store = watchStores()
    await first.crashAndRestart()
    const blobs = s3Blobs(settings.s3)
    await new FileCollector(await store(), async () => blobs, createLog('silent')).collect(
      Date.now() + 61_000,
    )
    blobs.close()
    expect([await contents(), await (await store()).files.usedBy('local')]).toEqual([[], 0])
  })

  it.each([
    ['a wrong key', async () => ({ secret_access_key: 'wrong' })],
    ['a service that is down', async () => ({ endpoint: (await reservePort()).url })],
  ])('refuses an upload with %s, and doctor finds it', async (_, fault) => {
    const uploads = { s3: { ...service.settings, ...(await fault()) } }
    const store = watchStores()
    const files = filesAt(await startGateway({ uploads }))
    for (const size of [1, 3_000_000])
      expect((await files.post(Buffer.alloc(size))).status).toBe(503)
    expect(await (await store()).files.usedBy('local')).toBe(0)
    expect(await checkUploads(loadConfig({ uploads }), 20_000)).toMatchObject([
      { status: 'failed' },
    ])
  })

  it('is checked by doctor', async () => {
    const check = (more = {}) =>
      checkUploads(loadConfig({ uploads: { s3: { ...service.settings, ...more } } }), 20_000)
    expect(await check()).toMatchObject([{ status: 'ok' }])
    expect(await check({ bucket: 'missing' })).toMatchObject([{ status: 'failed' }])
  })
})
