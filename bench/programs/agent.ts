/** The agent behind every side. It does no work, so that what is measured is the way to it. */
import { once } from 'node:events'
import { AgentError, createAgent, serveHttp } from 'paperclip-protocol/agent'
import { contract, deltaText, nowMs, type Aborted } from '../contract.js'
import { announce } from './announce.js'

const agent = createAgent(contract, {
  echo: async ({ text }) => ({ text }),
  async stream({ count, size }, run) {
    for (let index = 0; index < count; index++) run.delta(deltaText(index, size))
    return {}
  },
  chat: async ({ messages }) => ({
    text: `${messages.length} ${messages.at(-1)!.content as string}`,
  }),
  fail: () => Promise.reject(new AgentError('It was asked to fail.')),
  async wait_for_cancel(_input, run) {
    await once(run.signal, 'abort')
    process.send!({ at_ms: nowMs() } satisfies Aborted)
    return {}
  },
})

announce((await serveHttp(agent, { port: 0 })).url)
