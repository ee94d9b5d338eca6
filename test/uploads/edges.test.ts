import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { startPair } from '../support/gateway.js'
import { nginx, startNginx } from '../support/nginx.js'
import { filesAt, withDoc } from '../support/uploads.js'
import { openSocket } from '../transports/websocket-caller.js'

it('checks a reference that comes over a WebSocket, or in the flat dialect', async () => {
  const { gateway, agent } = await startPair(undefined, { work: { input: withDoc() } })
  const doc = await filesAt(gateway).upload()
  const altered = { doc: { ...doc, size: 1 } }

  const socket = await openSocket(gateway.url)
  socket.start({ input: altered })
  expect(await socket.refusal()).toMatchObject({
    code: 'invalid_payload',
    details: [{ path: '/doc' }],
  })
  const flat = await fetch(`${gateway.url}/api/agent/execute`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({
      version: 'v1.3.0',
      requestId: 'req_12345678',
      action: 'work',
      payload: altered,
    }),
  })
  expect([flat.status, await flat.text()]).toEqual([400, expect.stringContaining('altered size')])
  expect(agent.attempts).toEqual([])
  await socket.until(socket.start({ input: { doc } }), 'completed')
})

it.skipIf(!nginx).each(['docs/guides/deploy.md', 'examples/cluster/nginx.conf'])(
  'passes a file larger than a message through the nginx of %s',
  async (page) => {
    const { gateway } = await startPair(undefined, { auth: 'none' })
    const text = readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8')
    const [location] = /location ~ .*?}/s.exec(text)!
    const block = location.replace(/proxy_pass .*;/, `proxy_pass ${gateway.url};`)
    const files = filesAt({ url: await startNginx(gateway.url, block) })
    const file = await files.upload(Buffer.alloc(11 * 1024 * 1024))
    expect(await files.text(file)).toHaveLength(file.size)
  },
)
