import { randomUUID } from 'node:crypto'
import { expect, it } from 'vitest'
import { until } from '../chaos/service.js'
import { request } from '../support/caller.js'
import { A2A_HEADERS, fuzz, get, MCP_HEADERS, post, rpc, timeout, type Target } from './fuzz.js'
import { Script, STAND_INS } from './stand-ins.js'
import { watchedGateway } from './watched-gateway.js'

const config = { bridges: ['mcp', 'a2a', 'ag-ui'], paperclip: { answer_timeout_ms: 50 } }
/** A run that is left waiting ends soon. That is no finding, so a busy machine makes none. */
const settings = { timeout_ms: 4000, retry: { max_attempts: 1 } }
const input = { messages: [{ role: 'user', content: 'Hello' }] }
const works = /Done|"code":"(agent_error|rejected)"/

type Call = (url: string, agent_id: string, action: string) => Promise<string>

const patiently: Call = (url, agent_id, action) =>
  post(`${url}/api/paperclip`, request({ agent_id, action, input, meta: { timeout_ms: 60_000 } }))

/** Each edge reads what a back end said in its own way. */
const CALLS: Call[] = [
  (url, agent_id, action) => post(`${url}/api/paperclip`, request({ agent_id, action, input })),
  (url, agent_id, action) => {
    const params = { name: `${agent_id}__${action}`, arguments: input, _meta: { progressToken: 1 } }
    const headers = { ...MCP_HEADERS, 'mcp-session-id': `${randomUUID()}.forms` }
    return post(`${url}/mcp`, rpc('tools/call', params), headers)
  },
  (url, agent_id, skill) => {
    const message = { messageId: randomUUID(), parts: [{ data: input }], metadata: { skill } }
    return post(`${url}/a2a/${agent_id}`, rpc('SendStreamingMessage', { message }), A2A_HEADERS)
  },
  (url, agent_id, action) => {
    const messages = [{ id: '1', ...input.messages[0] }]
    const body = { threadId: 't', runId: randomUUID(), messages }
    return post(`${url}/ag-ui/${agent_id}/${action}`, body)
  },
]

const callFor = (sample: unknown, text: string): Call =>
  text === JSON.stringify(sample) ? patiently : CALLS[text.length % CALLS.length]!

it('survives mutated, huge and deeply nested replies of every back end', { timeout }, async () => {
  const agents: Record<string, object> = {}
  const targets: Target[] = []
  for (const [index, { name, replies, action = 'chat', start }] of STAND_INS.entries()) {
    const [id, script] = [`agent${index}`, new Script()]
    agents[id] = { ...(await start(script)), ...settings }
    const send: Target['send'] = async (sample, text) => {
      script.mutant = { sample: replies[sample], text }
      const reply = await callFor(replies[sample], text)(gateway.url, id, action)
      script.mutant = undefined
      // Whatever it has said, the agent must be of use again.
      await until(`${name} to work again`, async () =>
        (await patiently(gateway.url, id, action)).includes('Done'),
      )
      return reply
    }
    targets.push({ name, samples: replies, works, send })
  }
  const gateway = await watchedGateway({ ...config, agents })
  expect(await fuzz(gateway, targets)).toEqual([])
})

it('survives what a back end says of itself when it is first met', { timeout }, async () => {
  const gateway = await watchedGateway(config)
  const targets: Target[] = []
  let met = 0
  for (const { name, opening, start } of STAND_INS) {
    if (!opening) continue
    const script = new Script()
    const agent = { ...(await start(script)), ...settings }
    const send: Target['send'] = async (sample, text) => {
      const id = `agent${++met}`
      script.mutant = { sample: opening[sample], text }
      gateway.reload({ [id]: agent })
      const isVerdict = ({ agent_id, msg }: any) =>
        (agent_id === id && /^agent is (up|down)/.test(msg)) || /reload.*(fail|refus)/i.test(msg)
      await until('the agent to be met', () => gateway.logs.some(isVerdict) || !gateway.isAlive())
      script.mutant = undefined
      const replies = [
        await get(`${gateway.url}/api/paperclip/agents`),
        await get(`${gateway.url}/openapi.json`),
        await get(`${gateway.url}/a2a/${id}/.well-known/agent-card.json`),
        await post(`${gateway.url}/mcp`, rpc('tools/list', {}), MCP_HEADERS),
        await callFor(opening[sample], text)(gateway.url, id, 'chat'),
      ]
      return replies.reverse().join('\n')
    }
    targets.push({ name: `${name}, opening`, samples: opening, works, send, share: 0.5 })
  }
  expect(await fuzz(gateway, targets)).toEqual([])
})
