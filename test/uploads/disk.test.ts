import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import express from 'express'
import { describe, expect, it } from 'vitest'
import { loadConfig } from '../../src/gateway/config/load.js'
import { checkUploads } from '../../src/tooling/doctor/uploads.js'
import { chromium, openPage } from '../support/browser.js'
import { tempFolder } from '../support/folder.js'
import { buildGateway, startGateway, startPair } from '../support/gateway.js'
import { serve } from '../support/servers.js'
import { blobsIn, filesAt } from '../support/uploads.js'
import { keepsFiles } from './behaviour.js'

keepsFiles(() => {
  const path = tempFolder()
  return { settings: { path }, contents: () => readdirSync(path) }
})

it('makes a folder beside the store, and only for the first file', async () => {
  const gateway = await startGateway({})
  const folder = join(gateway.folder, 'uploads')
  expect(existsSync(folder)).toBe(false)
  const { file_id } = await filesAt(gateway).upload()
  expect(blobsIn(folder)).toEqual([file_id])
})

it('serves runs when the folder cannot be made, and tells an uploader', async () => {
  const blocked = join(tempFolder(), 'a-file')
  writeFileSync(blocked, '')
  const { gateway } = await startPair(undefined, { uploads: { path: join(blocked, 'uploads') } })
  expect((await gateway.call()).status).toBe(200)
  const reply = await filesAt(gateway).post('x')
  expect(reply.status).toBe(503)
  expect(await reply.text()).not.toContain(blocked)
  expect(JSON.stringify(gateway.logs)).toContain('ENOTDIR')
  const checks = await checkUploads(loadConfig({ uploads: { path: join(blocked, 'uploads') } }), 1)
  expect(checks).toMatchObject([
    { status: 'failed', message: expect.stringContaining('not a folder') },
  ])
})

it('says so when the bytes of a file are lost', async () => {
  const gateway = await startGateway({})
  const file = await filesAt(gateway).upload()
  rmSync(join(gateway.folder, 'uploads', file.file_id))
  expect(await filesAt(gateway).status(file, 'GET')).toBe(503)
  expect(JSON.stringify(gateway.logs)).toContain(`${file.file_id} is missing`)
})

it.each([
  ['../../etc/passwd', 'filename="passwd"'],
  ['..\\..\\boot.ini', 'filename="boot.ini"'],
  ['..', 'filename="file"'],
  [
    'a"; filename="b.exe',
    `filename="a_; filename=_b.exe"; filename*=UTF-8''a%22%3B%20filename%3D%22b.exe`,
  ],
  ['a\r\nSet-Cookie: x=1\0', 'filename="a__Set-Cookie: x=1_"'],
  [
    '报告 é😀.pdf',
    `filename="__ __.pdf"; filename*=UTF-8''%E6%8A%A5%E5%91%8A%20%C3%A9%F0%9F%98%80.pdf`,
  ],
])('keeps the name %j as text', async (name, shown) => {
  const path = join(tempFolder(), 'a', 'b')
  const files = filesAt(await startGateway({ uploads: { path } }))
  const file = await files.upload('hello', name)
  expect(file.name).toBe(name)
  const reply = await files.get(file)
  expect(reply.headers.get('content-disposition')).toBe(`attachment; ${shown}`)
  expect(await reply.text()).toBe('hello')
  const all = readdirSync(join(path, '../..'), { recursive: true })
  expect(all.sort()).toEqual(['a', 'a/b', `a/b/${file.file_id}`])
})

it('answers HEAD and If-None-Match, and lets a listed origin read the headers', async () => {
  const origin = 'https://app.example.com'
  const files = filesAt(await startGateway({ server: { cors: [origin] } }))
  const file = await files.upload()
  const { headers } = await files.get(file, { origin }, 'HEAD')
  expect(Object.fromEntries(headers)).toMatchObject({
    'content-length': '5',
    'accept-ranges': 'bytes',
    etag: `"${file.sha256}"`,
    'access-control-allow-origin': origin,
    'access-control-expose-headers': expect.stringMatching(/content-disposition.*etag/),
  })
  expect((await files.get(file, { 'if-none-match': `W/"x", ${headers.get('etag')}` })).status).toBe(
    304,
  )
  expect((await files.get(file, { 'if-none-match': '"x"' })).status).toBe(200)
  expect((await files.post('x', 'a', { origin: 'https://other.example.com' })).status).toBe(403)
})

it.each([
  [{ 'content-type': 'pdf' }, 'a', 415, 'media type'],
  [{ 'content-type': 'multipart/form-data; boundary=x' }, 'a', 415, 'not a form'],
  [{ 'content-encoding': 'gzip' }, 'a', 415, 'Content-Encoding'],
  [{}, 'n'.repeat(1025), 400, 'name'],
])('refuses the upload %j', async (headers, name, status, said) => {
  const reply = await filesAt(await startGateway({})).post('x', name, headers)
  expect([reply.status, await reply.text()]).toEqual([status, expect.stringContaining(said)])
})

it("takes a body that the app's parser kept as bytes, and refuses one that it has changed", async () => {
  const { instance } = await buildGateway({ auth: 'none' })
  const app = express().use(express.json(), express.raw(), instance.middleware())
  const files = filesAt({ url: await serve(app) })
  for (const type of ['application/octet-stream', 'text/csv'])
    expect(await files.text(await files.upload('a,b', 'a', type))).toBe('a,b')
  const reply = await files.post('{ }', 'a.json', { 'content-type': 'application/json' })
  expect([reply.status, await reply.text()]).toEqual([415, expect.stringContaining('body parsers')])
})

it.each([
  [{ path: 'a', s3: { bucket: 'b' } }, 'uploads.path'],
  [{ s3: { bucket: 'b', access_key_id: 'k' } }, 'uploads.s3.secret_access_key'],
  [{ s3: { bucket: 'b', prefix: '../x' } }, 'uploads.s3.prefix'],
  [{ max_bytes: 0 }, 'uploads.max_bytes'],
])('does not start with %j', async (uploads, key) => {
  await expect(buildGateway({ uploads })).rejects.toThrow(key)
})

describe.skipIf(!chromium)('in a browser', () => {
  const script = "localStorage.setItem('ran', 'yes')"
  const ATTACKS = {
    'text/html': `<script>${script}</script>`,
    'image/svg+xml': `<svg xmlns="http://www.w3.org/2000/svg"><script>${script}</script></svg>`,
    'text/javascript': script,
  }

  it("runs no uploaded page, image or script on the gateway's origin", async () => {
    const gateway = await startGateway({})
    const { page } = await openPage()
    await page.goto(`${gateway.url}/healthz`)
    for (const [type, text] of Object.entries(ATTACKS)) {
      const { file_id } = await filesAt(gateway).upload(text, 'a', type)
      const url = `${gateway.url}/api/paperclip/files/${file_id}`
      const download = page.waitForEvent('download')
      await page.evaluate(`location.href = '${url}'`)
      await download
      const loaded = await page.evaluate(`new Promise((resolve) => {
        const tag = Object.assign(document.createElement('script'), { src: '${url}' })
        tag.onload = tag.onerror = (event) => resolve(event.type)
        document.body.append(tag)
      })`)
      expect(loaded, type).toBe('error')

      // Behind a proxy that drops Content-Disposition, the page is shown, and still does not run.
      const shown = await page.context().newPage()
      await shown.route(url, async (route) => {
        const response = await route.fetch()
        const { 'content-disposition': _, ...headers } = response.headers()
        await route.fulfill({ response, headers })
      })
      if (type !== 'text/javascript') await shown.goto(url)
      await shown.close()
    }
    expect(await page.evaluate("localStorage.getItem('ran')")).toBeNull()
  })
})
