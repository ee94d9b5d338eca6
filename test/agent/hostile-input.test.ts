import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { describe, expect, it, onTestFinished } from 'vitest'
import { missing, overStdio, underUvicorn } from '../python/python.js'
import { post } from './http.js'
import { message, request } from './wire.js'

const patiently = { timeout: 60_000 }
const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth)
const holding = (text: string) => {
  const sent = request('spell', { word: 'HERE' }, { attempt: 2 })
  return { id: sent.payload.paperclip_id, line: JSON.stringify(sent).split('"HERE"').join(text) }
}

/** The TypeScript fixture, with the default limits and a small heap. */
const node = (transport: string) => ({
  command: [process.execPath, '--max-old-space-size=256', '--import', 'tsx'].concat(
    join(import.meta.dirname, 'child.ts'),
    transport,
    String(10 * 2 ** 20),
  ),
  env: process.env,
})

function start({ command: [program, ...args], env }) {
  const child = spawn(program, args, { env })
  onTestFinished(() => void child.kill('SIGKILL'))
  child.stderr.resume()
  return child
}

describe.for([
  {
    sdk: 'TypeScript',
    stdio: () => node('stdio'),
    http: async () => String(await once(start(node('http')).stdout, 'data')).trim(),
  },
  {
    sdk: 'Python',
    skip: missing,
    stdio: () => overStdio().config,
    http: async () => `${(await underUvicorn()).url}?`,
  },
])('an agent in $sdk', ({ skip, stdio, http }) => {
  it.skipIf(skip)('rejects a deep or huge line by its run, and reads on', async () => {
    const child = start(stdio())
    const replies = []
    createInterface(child.stdout).on(
      'line',
      (line) => line.startsWith('{') && replies.push(JSON.parse(line)),
    )
    const [deep, huge] = [holding(nested(4_500_000)), holding(`[${'{},'.repeat(20_000_000)}{}]`)]
    child.stdin.write(`${deep.line}\n${huge.line}\n`)
    // Python parses these, and then has little of its stack left.
    for (let depth = 900; depth < 1000; depth++) {
      child.stdin.write(`{"version":${nested(depth)},"type":"cancel","payload":{}}\n`)
    }
    child.stdin.write(`${JSON.stringify(message('describe'))}\n`)
    await expect.poll(() => replies.at(-1)?.type, patiently).toBe('contract')
    expect(replies.slice(0, -1).map(({ payload }) => payload)).toMatchObject([
      {
        paperclip_id: deep.id,
        attempt: 2,
        failure: { code: 'invalid_request', error: expect.stringContaining('nested') },
      },
      { paperclip_id: huge.id, attempt: 2, failure: { code: 'too_large' } },
    ])
  })

  it.skipIf(skip)('refuses a deep or huge body, and serves on', async () => {
    const url = await http()
    const deep = await post(url, holding(nested(4_500_000)).line)
    expect([deep.status, await deep.text()]).toEqual([400, expect.stringContaining('nested')])
    const answer = `{"version":"1.2","type":"answer","payload":{"paperclip_id":"pc-1","value":${nested(500)}}}`
    expect((await post(url, answer)).status).toBe(400)
    expect((await post(url, holding(`"${'a'.repeat(11 * 2 ** 20)}"`).line)).status).toBe(413)
    expect((await post(url, message('describe'))).status).toBe(200)
  })
})
