import { expect, it } from 'vitest'
import { liveView } from '../../src/cli/live-view.js'
import { chatWork } from '../support/chat-work.js'
import { startPair } from '../support/gateway.js'
import type { Script } from '../support/raw-agent.js'
import { node } from './command.js'

const looksUp: Script = (attempt) => {
  const tool = (id: string, status: string, fields: object) =>
    attempt.emit('paperclip_tool', { id, name: 'find', status, ...fields })
  attempt.begin().emit('delta', { text: 'Checking.' })
  tool('t1', 'running', { input: { order: 7 } })
  tool('t1', 'completed', { output: 'shipped' })
  tool('t2', 'failed', { error: 'No\nsuch \x1b[2J' })
  attempt.emit('paperclip_usage', { input_tokens: 12, output_tokens: 3, model: 'small' })
  attempt.emit('delta', { text: 'Shipped.' }).complete({ text: 'Shipped.' })
}

const saying = (content: string) => ({ messages: [{ role: 'user', content }] })

async function startScene(script: Script) {
  const pair = await startPair(script, { work: chatWork })
  const paperclip = (...args: string[]) =>
    node(['dist/cli/main.js', ...args, '--url', pair.gateway.url]).done
  return { ...pair, paperclip }
}

it('takes a turn with --conversation, and reruns a turn in its conversation', async () => {
  const { gateway, agent, paperclip } = await startScene(looksUp)
  await gateway.run({ input: saying('One'), meta: { conversation_id: 'c1' } })
  agent.script = (attempt) => attempt.begin().fail()
  await paperclip('call', 'worker', 'work', JSON.stringify(saying('Two')), '--conversation', 'c1')
  agent.script = looksUp
  const rerun = await paperclip('rerun', agent.attempts[1]!.request.paperclip_id)
  expect(rerun).toEqual({ code: 0, stdout: '{"text":"Shipped."}\n', stderr: '' })
  for (const { request } of agent.attempts.slice(1)) {
    const { messages } = request.input
    expect([messages[0].content, messages.at(-1).content]).toEqual(['One', 'Two'])
  }
})

it('shows tool calls and usage, on a terminal and in the logs', async () => {
  const { gateway, paperclip } = await startScene(looksUp)
  const { id, events } = await gateway.run({ input: saying('Hi') })
  const tools = ['find({"order":7})', 'find gave "shipped"', 'find failed: No such \\u001b[2J']

  let drawn = ''
  const view = liveView({ write: (text: string) => (drawn += text) } as any)
  for (const event of events) view.show(event as any)
  const rows = drawn.split('\n').map((row) => row.split('\r\x1b[K').at(-1))
  const calls = tools.map((one) => `> ${one}`)
  expect(rows.slice(0, -1)).toEqual(['Checking.', ...calls, 'Shipped.', '12 tokens in, 3 out'])

  const { stdout } = await paperclip('logs', id)
  expect(stdout.match(/(?<=paperclip_(tool|usage) +)\S.*/g)).toEqual([
    `${tools[0]}  [t1]`,
    `${tools[1]}  [t1]`,
    `${tools[2]}  [t2]`,
    '12 tokens in, 3 out (small)',
  ])
})
