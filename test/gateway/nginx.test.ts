import { describe, expect, it } from 'vitest'
import { caller } from '../support/caller.js'
import { startPair } from '../support/gateway.js'
import { checkJournal } from '../support/journal.js'
import { nginx, startNginx } from '../support/nginx.js'
import { hold } from '../support/raw-agent.js'

describe.skipIf(!nginx)('behind a default nginx', () => {
  it('each event arrives before the next is written', async () => {
    const { gateway, agent } = await startPair(hold, { auth: 'none' })
    const stream = await caller(await startNginx(gateway.url)).stream()
    await stream.until('started')
    agent.attempts[0].emit('delta', { text: 'a' })
    await stream.until('delta')
    agent.attempts[0].complete()
    expect(checkJournal(await stream.all())).toHaveLength(3)
  })

  it('heartbeats carry a quiet stream past proxy_read_timeout', async () => {
    const server = { heartbeat_ms: 100 }
    const { gateway, agent } = await startPair(hold, { auth: 'none', server })
    const stream = await caller(await startNginx(gateway.url, 'proxy_read_timeout 2s;')).stream()
    await stream.until('started')
    const before = stream.comments.length
    await expect.poll(() => stream.comments.length).toBeGreaterThan(before + 25)
    agent.attempts[0].complete()
    expect(checkJournal(await stream.all())).toHaveLength(2)
  })
})
