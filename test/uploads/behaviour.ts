/** What must hold wherever the bytes are kept. */
import { randomBytes } from 'node:crypto'
import { expect, it } from 'vitest'
import { startGateway } from '../support/gateway.js'
import { watchStores } from '../support/store.js'
import { filesAt, sha256 } from '../support/uploads.js'

const MB = 1024 * 1024

/** A fresh place: its part of `uploads`, and all that it holds, unfinished uploads too. */
export type Place = () => { settings: object; contents(): Promise<string[]> | string[] }

export function keepsFiles(newPlace: Place) {
  async function start(limits = {}) {
    const { settings, contents } = newPlace()
    const store = watchStores()
    const gateway = await startGateway({ uploads: { ...settings, ...limits } })
    const used = async () => (await store()).files.usedBy('local')
    return { gateway, files: filesAt(gateway), contents, used }
  }

  it.each([0, 1, 300_000])('gives back a file of %i bytes, and deletes it', async (size) => {
    const { files, contents, used } = await start()
    const bytes = randomBytes(size)
    const file = await files.upload(bytes, 'scan.pdf', 'Application/PDF; x=1')
    expect(file).toEqual({
      file_id: expect.any(String),
      name: 'scan.pdf',
      type: 'application/pdf',
      size,
      sha256: sha256(bytes),
    })
    const reply = await files.get(file)
    expect(reply.headers.get('content-type')).toBe('application/pdf')
    expect(sha256(await reply.bytes())).toBe(file.sha256)
    expect(await contents()).toEqual([file.file_id])

    expect(await files.delete(file)).toBe(204)
    expect([await files.status(file), await files.delete(file)]).toEqual([404, 404])
    expect([await contents(), await used()]).toEqual([[], 0])
  })

  it.each([0, 11 * MB])('takes %i bytes of unknown length, and counts no more', async (size) => {
    const { files, used } = await start()
    const bytes = randomBytes(size)
    const { body } = await files.begin().end(bytes).reply
    expect(body).toMatchObject({ size, type: 'application/octet-stream', sha256: sha256(bytes) })
    expect(sha256(await (await files.get(body)).bytes())).toBe(body.sha256)
    expect(await used()).toBe(size)
  })

  it('serves ranges', async () => {
    const { files } = await start()
    const file = await files.upload('0123456789')
    const etag = `"${file.sha256}"`
    const read = async (range: string, more = {}) => {
      const reply = await files.get(file, { range, ...more })
      const text = await reply.text()
      return [reply.status, reply.headers.get('content-range'), reply.ok && text]
    }
    expect(await read('bytes=2-4')).toEqual([206, 'bytes 2-4/10', '234'])
    expect(await read('bytes=8-')).toEqual([206, 'bytes 8-9/10', '89'])
    expect(await read('bytes=8-99', { 'if-range': etag })).toEqual([206, 'bytes 8-9/10', '89'])
    expect(await read('bytes=-3')).toEqual([206, 'bytes 7-9/10', '789'])
    expect(await read('bytes=10-')).toEqual([416, 'bytes */10', false])
    const whole = [200, null, '0123456789']
    for (const range of ['bytes=-99', 'bytes=0-1,4-5', 'lines=1-2', 'bytes=x'])
      expect(await read(range), range).toEqual(whole)
    expect(await read('bytes=2-4', { 'if-range': '"other"' })).toEqual(whole)
  })

  it.each([
    ['a stated length', 20 * MB],
    ['no length', undefined],
  ])('keeps nothing of an upload with %s that is cut off', async (_, size) => {
    const { gateway, files, contents, used } = await start()
    const sending = files.begin(size)
    await new Promise((written) => sending.write(Buffer.alloc(12 * MB), written))
    await expect.poll(used).toBeGreaterThan(6 * MB)
    sending.destroy()
    await expect.poll(used).toBe(0)
    await expect.poll(contents).toEqual([])
    expect(gateway.logs.filter(({ level }) => level === 'error')).toEqual([])
  })

  it.each(['max_bytes', 'max_bytes_per_user'])(
    'refuses a body past %s while it streams',
    async (key) => {
      const { files, contents, used } = await start({ [key]: 6 * MB })
      const [stated, chunked] = [files.begin(6 * MB + 1), files.begin()]
      chunked.write(Buffer.alloc(6 * MB + 1))
      for (const { status, body } of [await stated.reply, await chunked.reply]) {
        expect([status, body.payload.metadata.code]).toEqual([413, 'too_large'])
        expect(body.payload.metadata.error).toContain(`uploads.${key}.`)
      }
      expect([await contents(), await used()]).toEqual([[], 0])
      expect((await files.begin().end(Buffer.alloc(6 * MB)).reply).status).toBe(201)
    },
  )
}
