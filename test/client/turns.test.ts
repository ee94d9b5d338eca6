import type { ServerResponse } from 'node:http'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { connect } from '../../src/client/http/connection.js'
import { takeTurns } from '../../src/client/http/turns.js'
import { serve } from '../support/servers.js'

/** One stream of a page, which has received `first` and is still open. */
async function openStream(first: string, nextHopProtocol = 'http/1.1') {
  let response!: ServerResponse
  const url = await serve((_, reply) => {
    response = reply.writeHead(200, { 'content-type': 'text/event-stream' })
    response.write(first)
  })
  vi.stubGlobal('location', new URL(url))
  vi.spyOn(performance, 'getEntriesByType').mockReturnValue([{ nextHopProtocol }] as any)
  const others = new BroadcastChannel('paperclip-streams')
  onTestFinished(() => {
    others.close()
    vi.unstubAllGlobals()
    vi.restoreAllMocks()
  })

  const messages: unknown[] = []
  const { signal } = new AbortController()
  const { send, backoff } = connect({ url })
  let chunks = 0
  const counted: typeof send = (path, exchange) =>
    send(path, { ...exchange, onChunk: (chunk) => (chunks++, exchange.onChunk!(chunk)) })
  const gaveWay = takeTurns({ send: counted, backoff })('/events', {
    signal,
    onMessage: (message) => messages.push(message),
  })
  await expect.poll(() => chunks).toBe(1)

  /** Resolves once other streams of these names have been heard to open. */
  async function opened(...names: string[]) {
    const ear = new BroadcastChannel('paperclip-streams')
    let heard = 0
    ear.onmessage = () => heard++
    for (const name of names) others.postMessage(name)
    await expect.poll(() => heard).toBe(names.length)
    ear.close()
  }
  return { response, messages, gaveWay, opened }
}

describe("a page's stream", () => {
  it('stays open beside three others, however often they reopen', async () => {
    const { response, gaveWay, opened } = await openStream(': \n\n')
    await opened(...'abcabc')
    response.end()
    expect(await gaveWay).toBe(false)
  })

  it('gives way to a fourth', async () => {
    const { gaveWay, opened } = await openStream(': \n\n')
    await opened(...'abcd')
    expect(await gaveWay).toBe(true)
  })

  it('completes one message first, and no more', async () => {
    const { response, messages, gaveWay, opened } = await openStream('data: {"n":')
    await opened(...'abcd')
    response.write('1}\n\ndata: {"n":')
    expect(await gaveWay).toBe(true)
    expect(messages).toEqual([{ n: 1 }])
  })

  it('takes no turns over HTTP/2', async () => {
    const { response, gaveWay, opened } = await openStream(': \n\n', 'h2')
    await opened(...'abcd')
    response.end()
    expect(await gaveWay).toBe(false)
  })
})
