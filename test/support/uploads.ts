/** The routes for files, through plain `fetch` and `node:http`. */
import { createHash } from 'node:crypto'
import { existsSync, readdirSync } from 'node:fs'
import { request } from 'node:http'
import { json } from 'node:stream/consumers'
import { expect, onTestFinished } from 'vitest'
import { z } from 'zod'
import { file, type FileOptions } from '../../src/protocol/files.js'

type Headers = Record<string, string>

export const sha256 = (bytes: string | Uint8Array) =>
  createHash('sha256').update(bytes).digest('hex')

/** An input with one file, `doc`. */
export const withDoc = (options?: FileOptions) =>
  z.toJSONSchema(z.looseObject({ doc: file(options) }), { io: 'input' })

export const filePart = (file: unknown) => ({ type: 'file', file })

/** The blobs in a folder, without its marker. */
export const blobsIn = (folder: string) =>
  existsSync(folder) ? readdirSync(folder).filter((name) => name.startsWith('pcf-')) : []

export function filesAt({ url }: { url: string }, login: Headers = {}) {
  const root = `${url}/api/paperclip/files`
  const post = (body: string | Uint8Array, name = 'a.txt', headers: Headers = {}) =>
    fetch(`${root}?name=${encodeURIComponent(name)}`, {
      method: 'POST',
      body: body as BodyInit,
      headers: { 'content-type': 'text/plain', ...login, ...headers },
    })
  const get = (file: any, headers: Headers = {}, method = 'GET') =>
    fetch(`${root}/${file.file_id}`, { method, headers: { ...login, ...headers } })
  const status = (file: any, method = 'HEAD') => get(file, {}, method).then(({ status }) => status)
  return {
    post,
    get,
    status,
    text: (file: any) => get(file).then((reply) => reply.text()),
    delete: (file: any) => status(file, 'DELETE'),
    async upload(body: string | Uint8Array = 'hello', name?: string, type = 'text/plain') {
      const reply = await post(body, name, { 'content-type': type })
      const reference: any = await reply.json()
      expect(reply.status, JSON.stringify(reference)).toBe(201)
      return reference
    },
    /** An upload whose body the test writes. Without `size`, it is chunked. */
    begin(size?: number) {
      const headers = { ...login, ...(size !== undefined && { 'content-length': size }) }
      const sending = request(`${root}?name=a.bin`, { method: 'POST', headers })
      onTestFinished(() => void sending.destroy())
      sending.on('error', () => {}).flushHeaders()
      const reply = new Promise<{ status?: number; body: any }>((resolve) =>
        sending.on('response', async (got) =>
          resolve({ status: got.statusCode, body: await json(got) }),
        ),
      )
      return Object.assign(sending, { reply })
    },
  }
}
