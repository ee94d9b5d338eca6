import { build } from 'esbuild'
import { SignJWT } from 'jose'
import { describe, expect, it, onTestFinished } from 'vitest'
import { chromium, openPage } from '../support/browser.js'
import { cuttingProxy } from '../support/cutting-proxy.js'
import { startPair } from '../support/gateway.js'
import { echoOrHold } from '../support/raw-agent.js'

async function bundle(...entries: string[]) {
  const { outputFiles } = await build({
    stdin: {
      contents: entries.map((entry) => `export * from './${entry}/index.js'`).join('\n'),
      resolveDir: 'src',
    },
    bundle: true,
    minify: true,
    globalName: 'paperclip',
    write: false,
  })
  return outputFiles[0]!.text
}

it('is left out of a page that does not use it', async () => {
  expect(await bundle('client')).not.toContain('WebSocket')
  expect(await bundle('client', 'client/websocket')).toContain('WebSocket')
})

describe.skipIf(!chromium)('a WebSocket in Chromium', () => {
  it('renews a refused token, and resumes after a cut and after silence', async () => {
    const secret = 'a secret that is long enough for HS256'
    const token = await new SignJWT({ sub: 'ada' })
      .setExpirationTime('10m')
      .setProtectedHeader({ alg: 'HS256' })
      .sign(new TextEncoder().encode(secret))
    const { agent, gateway } = await startPair(echoOrHold, { auth: { jwt: { secret } } })
    const proxy = await cuttingProxy(gateway.url)
    onTestFinished(proxy.close)
    const { page } = await openPage()
    await page.goto(`${proxy.url}/healthz`)
    await page.evaluate(`${await bundle('client', 'client/websocket')}
      let token = 'stale'
      window.run = paperclip.createClient({
        transport: paperclip.webSocket(),
        token: ({ refused }) => (refused ? (token = '${token}') : token),
        idle_timeout_ms: 1500,
      }).start('worker', 'work', { hold: true })
      null`)
    const text = () => page.evaluate('run.state.text')

    const attempt = await agent.attempt()
    attempt.emit('delta', { text: 'one' })
    await expect.poll(text).toBe('one')
    proxy.cut()
    attempt.emit('delta', { text: ' two' })
    await expect.poll(text).toBe('one two')
    proxy.freeze()
    attempt.emit('delta', { text: ' three' }).complete('done')
    expect(await page.evaluate('run.result')).toMatchObject({ data: 'done' })
    expect(await text()).toBe('one two three')
    expect(proxy.requests.filter((line) => /^POST|events/.test(line))).toEqual([])
  })
})
