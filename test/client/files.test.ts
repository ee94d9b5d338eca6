import { createHash, randomBytes } from 'node:crypto'
import { openAsBlob, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Chat } from '@ai-sdk/react'
import { describe, expect, it } from 'vitest'
import { WebSocket } from 'ws'
import { createChatTransport } from '../../src/client/ai-sdk/index.js'
import { createClient, createRunner } from '../../src/client/index.js'
import { webSocket } from '../../src/client/websocket/index.js'
import { runAction, scriptedClient } from '../../src/testing/index.js'
import { newId } from '../support/caller.js'
import { agent, filer, startFiler, textFile } from '../support/filer.js'
import { tempFolder } from '../support/folder.js'

const big = randomBytes(16 * 2 ** 20)
const hash = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex')

describe('a call with files', () => {
  it('goes to the agent and back, with progress, and its result can be deleted', async () => {
    const { client } = await startFiler()
    const run = client.start(filer, 'copy', { doc: new File([big], '合同 "1".bin') })
    const shown: unknown[] = []
    run.subscribe(
      ({ status, progress }) => status === 'handshaking' && shown.push(progress.percent),
    )
    const copy = (await run.result).data.copy!
    expect(copy).toMatchObject({
      name: 'copy of 合同 "1".bin',
      size: big.length,
      sha256: hash(big),
    })
    expect(shown).toEqual(expect.arrayContaining([0, 50, 100]))
    expect(run.state.progress).toEqual({})

    const response = await client.download(copy)
    expect(hash(new Uint8Array(await response.arrayBuffer()))).toBe(copy.sha256)
    await client.deleteFile(copy)
    await expect(client.download(copy)).rejects.toMatchObject({ code: 'unknown_run' })
    await expect(client.download({ ...copy, file_id: '..' })).rejects.toThrow('not a file')
  })

  it('takes empty and repeated blobs, over a WebSocket too', async () => {
    const { proxy, uploads } = await startFiler()
    const client = createClient({ url: proxy.url, transport: webSocket(WebSocket as never) })
    const [one, empty] = [textFile('one'), textFile('')]
    for (let time = 0; time < 2; time++) {
      expect((await client.call(filer, 'read', { docs: [one, empty, one] })).data).toBe('one++one')
    }
    expect(uploads()).toBe(2)
  })

  it('uploads once for a retry, joins by its id, and uploads again what was deleted', async () => {
    const { client, proxy, uploads, gateway } = await startFiler()
    const [doc, paperclip_id] = [textFile('one'), newId()]
    const call = (by = client, file = doc) =>
      by.call(filer, 'read', { docs: [file] }, { paperclip_id })
    await call()
    await call()
    expect(uploads()).toBe(1)
    await call(createClient({ url: proxy.url }), textFile('one'))
    await expect(call(client, textFile('two'))).rejects.toMatchObject({ code: 'conflict' })
    expect(await gateway.list()).toHaveLength(1)

    await client.deleteFile(await client.upload(doc))
    expect((await client.call(filer, 'read', { docs: [doc] })).data).toBe('one')
  })

  it('stops in the middle of an upload, with no run and no cancel', async () => {
    const { client, proxy, gateway, uploads } = await startFiler()
    const runner = createRunner(client, filer, 'copy')
    const doc = new File([big], 'big')
    const stop = runner.subscribe(({ progress }) => progress.percent! > 0 && proxy.stall())
    const result = runner.execute({ doc })
    expect(runner.execute({ doc })).toBe(result)
    await expect.poll(() => runner.state.progress.percent).toBeGreaterThan(0)
    await runner.cancel()
    await expect(result).rejects.toMatchObject({ code: 'cancelled' })
    stop()
    proxy.up()
    expect(await gateway.list()).toEqual([])
    expect(proxy.requests).toHaveLength(uploads())
    expect((await runner.retry()).data.copy!.size).toBe(big.length)
  })

  it('outlasts a lost connection, up and down', async () => {
    const { client, proxy } = await startFiler()
    await client.agents()
    let cuts = 1
    const onProgress = (bytes: number) => bytes > big.length / 2 && cuts-- > 0 && proxy.cut()
    const stored = await client.upload(new Blob([big]), { onProgress })
    expect(stored.sha256).toBe(hash(big))

    const pieces: Uint8Array[] = []
    for await (const piece of (await client.download(stored)).body!) {
      if (pieces.push(piece) === 2) proxy.cut()
    }
    expect(hash(Buffer.concat(pieces))).toBe(stored.sha256)
    expect(proxy.requests.filter((line) => line.endsWith(stored.file_id))).toHaveLength(2)
  })

  it('says why a file is refused', async () => {
    const { client, uploads } = await startFiler({ uploads: { max_bytes: 2000 } })
    const read = (doc: Blob) => client.call(filer, 'read', { docs: [doc] })
    await expect(read(new Blob(['x'], { type: 'image/png' }))).rejects.toThrow(/type.*"text\/\*"/)
    await expect(read(textFile('x'.repeat(1001)))).rejects.toThrow(/size.*1000/)
    await expect(read(new Blob([big]))).rejects.toMatchObject({ code: 'too_large' })
    expect(uploads()).toBe(3)

    const path = join(tempFolder(), 'changing')
    writeFileSync(path, 'one')
    const changed = await openAsBlob(path)
    writeFileSync(path, 'other')
    await expect(read(changed)).rejects.toThrow('could not be read')
  })

  it('answers a question with a file', async () => {
    const { client } = await startFiler()
    const run = client.start(filer, 'ask', {})
    await expect.poll(() => run.state.status).toBe('input_required')
    await run.answer(textFile('this'))
    expect((await run.result).data).toBe('this')
  })
})

describe('a chat with files', () => {
  it("shows a turn's blob at once, and then its reference", async () => {
    const { client, uploads } = await startFiler()
    const chat = client.conversation(filer, 'chat')
    const file = textFile('one')
    const sent = chat.send({ role: 'user', content: [{ type: 'file', file }] })
    const next = chat.send('And?')
    expect((chat.turns[0]!.messages[0]!.content[0] as any).file).toBe(file)
    await sent
    expect((await next).data).toEqual({ text: 'Read: one' })
    expect(chat.turns[0]!.messages[0]!.content).toMatchObject([
      { file: { file_id: expect.any(String) } },
    ])
    await chat.regenerate(chat.turns[0])
    expect(uploads()).toBe(1)
  })

  it.each([true, false])("uploads useChat's attachments once (conversation: %s)", async (kept) => {
    const { client, uploads } = await startFiler()
    const transport = createChatTransport(client, 'filer', 'chat', { conversation: kept })
    let chat = new Chat<any>({ id: 'c1', transport })
    const url = `data:text/plain;base64,${btoa('one')}`
    const files = [{ type: 'file' as const, url, mediaType: 'text/plain', filename: 'a.txt' }]
    await chat.sendMessage({ text: 'Read it', files })
    if (kept) {
      chat = new Chat<any>({ id: 'c1', transport, messages: await transport.load('c1') })
      expect(chat.messages[0].parts[0]).toMatchObject({ type: 'file', filename: 'a.txt' })
      await chat.regenerate()
    }
    await chat.sendMessage({ text: 'And?' })
    expect(chat.lastMessage.parts).toContainEqual(expect.objectContaining({ text: 'Read: one' }))
    expect(uploads()).toBe(1)
  })

  it("lets useChat's refused attachment fail no later message", async () => {
    const { client } = await startFiler({ uploads: { max_bytes: 1 } })
    const chat = new Chat<any>({ transport: createChatTransport(client, filer, 'chat') })
    const url = `data:text/plain;base64,${btoa('one')}`
    await chat.sendMessage({ files: [{ type: 'file', url, mediaType: 'text/plain' }] })
    expect(chat.error).toMatchObject({ code: 'too_large' })
    await chat.sendMessage({ text: 'Never mind' })
    expect(chat.error).toBeUndefined()
  })
})

describe('a handler with files', () => {
  it('opens and saves in steps, across a parking, and passes files to a child', async () => {
    const { client } = await startFiler()
    const { data } = await client.call(filer, 'shout', { doc: textFile('hi') })
    expect(await (await client.download(data.copy!)).text()).toBe('HI')
    expect((await client.call(filer, 'delegate', {})).data).toBe('saved+blob')
  })

  it("gets its own stream's error, and the gateway's refusal", async () => {
    const { client } = await startFiler({ uploads: { max_bytes_per_user: big.length + 100 } })
    expect((await client.call(filer, 'broken', {})).data).toBe('RangeError')
    await expect(client.call(filer, 'copy', { doc: new File([big], 'a') })).rejects.toMatchObject({
      code: 'too_large',
      message: expect.stringContaining('"copy of a" could not be saved'),
    })
  })

  it('works the same in runAction', async () => {
    const { response, open } = await runAction(
      agent,
      'shout',
      { doc: textFile('hi') },
      { replay: true },
    )
    expect(await (await open(response.data!.copy!)).text()).toBe('HI')
    const asked = await runAction(agent, 'ask', {}, { onAsk: () => textFile('this') })
    expect(asked.response.data).toBe('this')
    const onCall = ({ input }: any) => input.docs.map(({ size }: any) => size).join()
    expect((await runAction(agent, 'delegate', {}, { onCall })).response.data).toBe('5,4')

    const gone = await runAction(agent, 'copy', { doc: response.data!.copy! })
    expect(gone.response.metadata).toMatchObject({
      code: 'invalid_payload',
      error: expect.stringContaining('is gone'),
    })
  })

  it('works the same in the scripted client', async () => {
    const client = scriptedClient({
      filer: {
        copy: async ({ doc }, run) => ({
          data: { copy: await run.save('b', (await run.open(doc as never)).body!) },
        }),
      },
    })
    const { data } = await client.call(filer, 'copy', { doc: textFile('hi') })
    expect(client.calls[0]!.input).toMatchObject({ doc: { name: 'notes.txt', size: 2 } })
    expect(await (await client.download(data.copy!)).text()).toBe('hi')
  })
})
