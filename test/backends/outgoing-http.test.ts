import dns from 'node:dns'
import { once } from 'node:events'
import { createServer, request as forward, type RequestListener } from 'node:http'
import { connect, type AddressInfo } from 'node:net'
import { brotliCompressSync, createGzip, deflateSync, gzipSync } from 'node:zlib'
import { createRemoteJWKSet, customFetch } from 'jose'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { OutgoingHttp, readText } from '../../src/gateway/outgoing-http/index.js'
import { proxyFor } from '../../src/gateway/outgoing-http/proxy.js'
import { startGateway, startPair } from '../support/gateway.js'
import { rawAgent } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'
import { chunk, fakeService, sse } from './fake-service.js'

const retry = { base_delay_ms: 0 }
const rest = (url: string, action = {}, paperclip = {}) =>
  startGateway({
    paperclip,
    agents: { worker: { type: 'rest', retry, actions: { work: { url, ...action } } } },
  })
const replying = (body: Buffer | string, headers = {}, status = 200) =>
  serve((_, response) => response.writeHead(status, headers).end(body))
const ofCharset = (charset: string) => ({ 'content-type': `application/json; charset=${charset}` })

function open() {
  const http = new OutgoingHttp()
  onTestFinished(() => http.close())
  return http
}

describe('User-Agent', () => {
  it.each([
    { type: 'http' },
    { type: 'http', protocol: 'flat' },
    { type: 'openai', model: 'm', action: 'chat' },
    { type: 'mcp' },
    { type: 'a2a' },
  ])('names the gateway to %j', async ({ action = 'work', ...settings }) => {
    const { url, requests } = await fakeService((response) => response.writeHead(403).end())
    const gateway = await startGateway({
      agents: { worker: { ...settings, retry, url: `${url}/v1` } },
    })
    await gateway.call({ action, input: { messages: [{ role: 'user', content: 'Hi' }] } })
    expect(requests.length).toBeGreaterThan(0)
    for (const { headers } of requests) expect(headers['user-agent']).toMatch(/^paperclip\/\d+\./)
  })

  it('gives way to the one in the settings', async () => {
    const { url, requests } = await fakeService((response) => response.end())
    await (await rest(url, { headers: { 'User-Agent': 'mine' } })).call()
    expect(requests[0].headers['user-agent']).toBe('mine')
  })
})

describe('a reply', () => {
  const json = '{"name":"Zoë €"}'
  const latin = Buffer.from('{"name":"Zo\xeb \x80"}', 'latin1')

  it.each([
    [{ 'content-encoding': 'gzip' }, gzipSync(json)],
    [{ 'content-encoding': 'deflate' }, deflateSync(json)],
    [{ 'content-encoding': 'br' }, brotliCompressSync(json)],
    [{ 'content-encoding': 'GZIP, br' }, brotliCompressSync(gzipSync(json))],
    [{ 'content-encoding': 'identity' }, json],
    [ofCharset('ISO-8859-1'), latin],
    [ofCharset('"utf-16le"'), Buffer.from(json, 'utf16le')],
    [{ ...ofCharset('windows-1252'), 'content-encoding': 'gzip' }, gzipSync(latin)],
  ])('is read as %j declares', async (headers, body) => {
    const gateway = await rest(await replying(body, headers))
    expect((await gateway.call()).data).toEqual({ name: 'Zoë €' })
  })

  it.each([
    [{}, latin, 'not UTF-8'],
    [ofCharset('klingon'), json, 'unknown charset "klingon"'],
    [{ ...ofCharset('shift_jis'), 'content-encoding': 'gzip' }, json, 'does not fit'],
    [ofCharset('shift_jis'), Buffer.from([0x81, 0x20]), 'does not fit'],
    [{ 'content-encoding': 'gzip' }, json, 'does not fit its Content-Encoding'],
    [{ 'content-encoding': 'gzip, gzip, gzip' }, json, 'unsupported Content-Encoding'],
    [{ 'content-encoding': 'gzip' }, gzipSync(' '.repeat(5e6)), 'more than 100000 bytes'],
  ])('fails with its cause, given %j (%#)', async (headers, body, cause) => {
    const gateway = await rest(await replying(body, headers), {}, { max_message_bytes: 100_000 })
    expect((await gateway.call()).metadata).toMatchObject({
      code: 'invalid_execution_flow',
      error: expect.stringContaining(cause),
    })
  })

  it('may be empty, though it names a compression', async () => {
    const gateway = await rest(await replying('', { 'content-encoding': 'gzip' }))
    expect(await gateway.call()).toMatchObject({ status: 200, data: null })
  })

  it('keeps its status when its error page cannot be read', async () => {
    const gateway = await rest(await replying('Gone', { 'content-encoding': 'gzip' }, 404))
    expect((await gateway.call()).metadata.code).toBe('rejected')
  })

  it.each([{}, { 'content-encoding': 'gzip' }, ofCharset('latin1')])(
    'comes whole through many pauses, given %j',
    async (headers) => {
      const text = Array.from({ length: 400_000 }, (_, n) => (n * 7919) % 1_000_003).join()
      const url = await replying('content-encoding' in headers ? gzipSync(text) : text, headers)
      expect((await readText(await open().request({ url }), 1e7)) === text).toBe(true)
    },
  )

  it('streams from a model through gzip, and keeps what came before a break', async () => {
    const url = await serve((_, response) => {
      const gzip = createGzip()
      response.setHeader('content-encoding', 'gzip')
      gzip.on('data', (bytes) => response.write(bytes))
      gzip.write(sse([chunk({ content: 'Half' })]))
      gzip.flush(() => response.write('', () => response.socket!.end()))
    })
    const worker = { type: 'openai', url: `${url}/v1`, model: 'm', retry: { max_attempts: 1 } }
    const gateway = await startGateway({ agents: { worker } })
    const input = { messages: [{ role: 'user', content: 'Hi' }] }
    const { events, metadata } = await gateway.run({ action: 'chat', input })
    expect(events.find(({ event }: any) => event === 'delta').payload.text).toBe('Half')
    expect(metadata.code).toBe('interrupted')
  })

  it('is decompressed from a native agent too', async () => {
    const agent = await rawAgent()
    const url = await serve((request, response) => {
      const { method, headers } = request
      const onward = forward(agent.config.url, { method, headers }, (reply) => {
        response.writeHead(200, { 'content-encoding': 'gzip' })
        reply.pipe(createGzip()).pipe(response)
      })
      request.pipe(onward)
    })
    const gateway = await startGateway({ agents: { worker: { type: 'http', url } } })
    expect((await gateway.call()).status).toBe(200)
  })
})

describe('a status that says to come back', () => {
  it('has a POST to a REST service sent again after 408', async () => {
    const { url, requests } = await fakeService((response) =>
      response.writeHead(requests.length === 1 ? 408 : 200).end('1'),
    )
    expect((await (await rest(url)).call()).data).toBe(1)
  })

  it.each([408, 429])('has a request to a native agent sent again after %i', async (status) => {
    const { gateway } = await startPair(
      (attempt) =>
        attempt.request.attempt === 1
          ? attempt.response.writeHead(status).end()
          : attempt.begin().emit('completed', { data: 1 }),
      { worker: { retry } },
    )
    expect((await gateway.call()).data).toBe(1)
  })
})

it('closes an idle connection before a server that waits 2 s, unannounced, does', async () => {
  let closer!: Promise<string>
  const url = await serve(({ socket }, response) => {
    // With this header set, Node sends no `Keep-Alive` hint.
    response.setHeader('connection', 'keep-alive').end('1')
    closer = new Promise((resolve) => {
      socket.once('end', () => resolve('gateway'))
      setTimeout(resolve, 2_000, 'server').unref()
    })
  })
  await (await rest(url)).call()
  expect(await closer).toBe('gateway')
})

describe('a proxy', () => {
  /** Every name is this machine's, so that nothing leaves it whichever way a request goes. */
  async function proxying(env: (proxy: string) => Record<string, string>) {
    const { lookup } = dns
    const spy = vi.spyOn(dns, 'lookup')
    spy.mockImplementation((_, ...rest: any[]) => (lookup as any)('127.0.0.1', ...rest))
    const seen: { target?: string; login?: string }[] = []
    const relay: RequestListener = (request, response) => {
      const { url, method, headers } = request
      seen.push({ target: url, login: headers['proxy-authorization'] })
      const onward = forward(url!, { method, headers, agent: false }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      )
      request.pipe(onward.on('error', () => response.destroy()))
    }
    const server = createServer(relay).on('connect', ({ url, headers }, socket) => {
      seen.push({ target: `CONNECT ${url}`, login: headers['proxy-authorization'] })
      const onward = connect(Number(url!.split(':')[1]), '127.0.0.1')
      socket.write('HTTP/1.1 200 OK\r\n\r\n')
      socket
        .on('error', () => {})
        .pipe(onward.on('error', () => {}))
        .pipe(socket)
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    for (const name of ['http_proxy', 'https_proxy', 'no_proxy']) {
      vi.stubEnv(name, undefined).stubEnv(name.toUpperCase(), undefined)
    }
    const address = `127.0.0.1:${(server.address() as AddressInfo).port}`
    for (const [name, value] of Object.entries(env(address))) vi.stubEnv(name, value)
    onTestFinished(() => {
      vi.unstubAllEnvs()
      spy.mockRestore()
      server.close().closeAllConnections()
    })
    return seen
  }
  const named = (url: string) => url.replace('127.0.0.1', 'agent.test')
  const login = `Basic ${btoa('ada:p@ss')}`

  it('is asked for the whole URL of plain HTTP, with its login', async () => {
    const seen = await proxying((proxy) => ({ HTTP_PROXY: `http://ada:p%40ss@${proxy}` }))
    const service = await fakeService((response) => response.end('1'))
    const url = `${named(service.url)}/a?b=1`
    expect((await (await rest(url)).call()).data).toBe(1)
    expect(seen).toEqual([{ target: url, login }])
    expect(service.requests[0].headers.host).toBe(new URL(url).host)
  })

  it('carries a native agent, small requests and large', async () => {
    const seen = await proxying((proxy) => ({ http_proxy: proxy }))
    const url = named((await rawAgent()).config.url)
    const gateway = await startGateway({ agents: { worker: { type: 'http', url } } })
    for (const text of ['a', 'a'.repeat(100_000)]) {
      expect((await gateway.call({ input: { text } })).status).toBe(200)
    }
    expect(seen.length).toBeGreaterThanOrEqual(3)
  })

  it('is asked for a tunnel for HTTPS, in which TLS begins', async () => {
    const seen = await proxying((proxy) => ({ HTTPS_PROXY: `http://ada:p%40ss@${proxy}` }))
    const url = named(await replying('1')).replace('http:', 'https:')
    await expect(open().request({ url })).rejects.toThrow(/SSL/)
    expect(seen).toEqual([{ target: `CONNECT ${new URL(url).host}`, login }])
  })

  it('is passed by for loopback, and for what NO_PROXY lists', async () => {
    const seen = await proxying((proxy) => ({ HTTP_PROXY: proxy, NO_PROXY: 'agent.test' }))
    const url = await replying('1')
    for (const target of [url, named(url)]) expect((await (await rest(target)).call()).data).toBe(1)
    expect(seen).toEqual([])
  })

  it.each([
    ['http://localhost:1', '', false],
    ['http://127.8.0.1', '', false],
    ['http://[::1]:80', '', false],
    ['http://0.0.0.0:80', '', false],
    ['http://a.test', '', true],
    ['https://a.test', '', false],
    ['http://a.test', 'b.test, *', false],
    ['http://x.a.test', 'A.test', false],
    ['http://a.test', '.a.test', false],
    ['http://x.a.test', '*.a.test', false],
    ['http://xa.test', 'a.test,', true],
    ['http://a.test', 'a.test:80', false],
    ['http://a.test:81', 'a.test:80', true],
    ['http://192.0.2.9', '192.0.2.0/24', false],
    ['http://192.0.2.9', '192.0.2.0/30,2.9,192.0.2.0/99', true],
    ['http://[2001:db8::1]', '2001:db8::/32', false],
    ['http://[2001:db8::1]:5', '[2001:db8::1]:5', false],
  ])('is chosen for %s with NO_PROXY=%s: %s', (url, NO_PROXY, chosen) => {
    expect(proxyFor(new URL(url), { HTTP_PROXY: 'proxy.test:1', NO_PROXY })?.origin).toBe(
      chosen ? 'http://proxy.test:1' : undefined,
    )
  })

  it('is refused by its variable, unquoted, if it is of another kind', () => {
    const choose = () => proxyFor(new URL('https://a.test'), { https_proxy: 'socks5://a:b@c.test' })
    expect(choose).toThrow(/^HTTPS_PROXY is not an http or https URL[^@]*$/)
  })
})

describe('the fetch for libraries', () => {
  it("reads jose's keys", async () => {
    const url = await replying(gzipSync('{"keys":[]}'), { 'content-encoding': 'gzip' })
    const keys = createRemoteJWKSet(new URL(url), { [customFetch]: open().fetcher(1000) })
    await keys.reload()
    expect(keys.jwks()).toEqual({ keys: [] })
  })

  it('refuses JSON that is too deep, a body that is too large, and stops at its signal', async () => {
    const url = await replying('['.repeat(1000))
    await expect((await open().fetcher(1000)(url)).json()).rejects.toThrow('levels deep')
    await expect(open().fetcher(999)(url)).rejects.toThrow('more than 999 bytes')
    const aborter = new AbortController()
    const silent = await serve(() => aborter.abort(new Error('Enough')))
    await expect(open().fetcher(1)(silent, { signal: aborter.signal })).rejects.toThrow('Enough')
  })
})

describe("a REST service's Content-Type", () => {
  async function send(type: string, body: unknown, input = {}) {
    const url = await serve(async (request, response) => {
      const text = Buffer.concat(await request.toArray()).toString()
      response.end(JSON.stringify([request.headersDistinct['content-type'], text]))
    })
    return (await rest(url, { headers: { 'Content-Type': type }, body })).call({ input })
  }

  it.each([
    ['application/merge-patch+json', { a: null }, '{"a":null}'],
    [
      'application/x-www-form-urlencoded',
      { a: 'x&y=z', b: [1, 2], c: null },
      'a=x%26y%3Dz&b=1&b=2',
    ],
    ['text/plain; charset=utf-8', 'Zoë', 'Zoë'],
  ])('may be %s, and the body is written so', async (type, body, sent) => {
    expect((await send(type, body)).data).toEqual([[type], sent])
  })

  it.each(['application/x-www-form-urlencoded', 'text/plain'])(
    'refuses a body that %s cannot hold',
    async (type) => {
      expect((await send(type, '$.input', { a: {} })).metadata.code).toBe('invalid_payload')
    },
  )
})
