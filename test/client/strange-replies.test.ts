import { once } from 'node:events'
import { createServer, type RequestListener } from 'node:http'
import type { AddressInfo } from 'node:net'
import { expect, it, onTestFinished } from 'vitest'
import { createClient } from '../../src/client/index.js'
import { newPaperclipId } from '../../src/protocol/names.js'

async function serve(listener: RequestListener) {
  const paths: string[] = []
  const server = createServer((request, response) => {
    paths.push(request.url!)
    listener(request, response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, paths }
}

it('gives up after four tries on a gateway that it never reached', async () => {
  const { url, paths } = await serve((request) => request.socket.destroy())
  await expect(createClient({ url }).call('a', 'b')).rejects.toMatchObject({
    code: 'network_error',
    kind: 'network',
    message: expect.stringContaining(url),
    cause: expect.any(Error),
  })
  expect(paths).toHaveLength(4)
})

it.each([
  [200, 'network', 1],
  [404, 'network', 1],
  [401, 'permission', 1],
  [413, 'contract', 1],
  [502, 'network', 4],
])('takes a web page with status %i for a %s failure', async (status, kind, tries) => {
  const { url, paths } = await serve((_request, response) =>
    response.writeHead(status, { 'content-type': 'text/html' }).end('<h1>Hello</h1>'),
  )
  const message = expect.stringContaining(`HTTP ${status}`)
  await expect(createClient({ url }).call('a', 'b')).rejects.toMatchObject({ kind, message })
  expect(paths).toHaveLength(tries)
})

it.each(['/app', '/app/', '/app/api/paperclip', '/app/api/paperclip/'])(
  'keeps the prefix of %s',
  async (prefix) => {
    const { url, paths } = await serve((_request, response) =>
      response.writeHead(200, { 'content-type': 'application/json' }).end('{\n"agents": []}'),
    )
    expect(await createClient({ url: url + prefix }).agents()).toEqual([])
    expect(paths).toEqual(['/app/api/paperclip/agents'])
  },
)

it.each([undefined, 'localhost:8000'])('asks for a whole url in place of %s', async (url) => {
  await expect(createClient({ url }).call('a', 'b')).rejects.toThrow('needs a url')
})

it.each(['', '..', 'pc-1?user_id=a'])('sends nothing to delete %j', async (id) => {
  const { url, paths } = await serve((_request, response) => response.writeHead(204).end())
  await expect(createClient({ url }).delete(id)).rejects.toThrow("is not a run's id")
  expect(paths).toEqual([])
})

it('ignores the messages, events, fields and codes of a newer gateway', async () => {
  const paperclip_id = newPaperclipId()
  const event = (seq: number, event: string, payload: object) => ({
    type: 'event',
    payload: { paperclip_id, seq, event, payload, attempt: 1, region: 'north' },
  })
  const messages = [
    { type: 'weather', payload: null },
    event(1, 'started', {}),
    event(2, 'paperclip_moved', { text: 'x' }),
    event(3, 'delta', { text: 'x', channel: 'status' }),
    event(4, 'delta', { text: 'Hi', tone: 'warm' }),
    event(4, 'delta', { text: 'Hi' }),
    event(5, 'failed', { code: 'out_of_ink', error: 'No ink.' }),
  ]
  const { url } = await serve((_request, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(': hello\r\n\r\n')
    response.end(messages.map((message) => `data:${JSON.stringify(message)}\r\n\r\n`).join(''))
  })
  const run = createClient({ url }).run(paperclip_id)
  await expect(run.result).rejects.toMatchObject({ code: 'out_of_ink', kind: 'agent' })
  expect(run.state).toMatchObject({ status: 'failed', text: 'Hi' })
})

it('gives up on streams that close as soon as they open', async () => {
  const empty = async () => new Response('', { headers: { 'content-type': 'text/event-stream' } })
  const run = createClient({ fetch: empty, reconnect_timeout_ms: 0 }).run(newPaperclipId())
  await expect(run.result).rejects.toMatchObject({ kind: 'network' })
})
