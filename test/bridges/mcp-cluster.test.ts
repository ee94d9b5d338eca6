import { describe, expect, it } from 'vitest'
import { onSharedStore, startGateway } from '../support/gateway.js'
import { rawAgent } from '../support/raw-agent.js'
import { REVISIONS, textOf } from './mcp-clients.js'

describe.runIf(onSharedStore).each(REVISIONS)('MCP $revision in a cluster', ({ connect }) => {
  it('takes an answer and a cancel on another gateway than the call', async () => {
    const agent = await rawAgent((attempt) => attempt.begin())
    const config = { bridges: ['mcp'], agents: { worker: agent.config } }
    const first = await startGateway(config)
    const second = await startGateway(config, first.folder)
    const mcp = await connect(first.url, {
      elicit: () => ({ action: 'accept', content: { answer: 'yes' } }),
      fetch(_, init) {
        const followsUp = /"accept"|notifications\/cancelled/.test(String(init?.body))
        return fetch(`${(followsUp ? second : first).url}/mcp`, init)
      },
    })

    const calling = mcp.call()
    const asking = (await agent.attempt()).ask()
    await expect.poll(() => agent.answers).toMatchObject([{ value: 'yes' }])
    asking.complete('done')
    expect(textOf(await calling)).toBe('done')

    const stop = new AbortController()
    mcp.call({}, { signal: stop.signal }).catch(() => {})
    const { paperclip_id } = (await agent.attempt(1)).request
    stop.abort()
    await expect.poll(() => agent.cancels).toMatchObject([{ paperclip_id }])
  })
})
