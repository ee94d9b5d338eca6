/** An action declared with `chatAction()`, and its tool calls and usage, through each bridge. */
import { describe, expect, it } from 'vitest'
import { startGateway, startPair } from '../support/gateway.js'
import type { Attempt, Script } from '../support/raw-agent.js'
import { chatWork } from '../support/chat-work.js'
import { all, connect, outline } from './a2a-rig.js'
import { chat, hello, named, retry } from './ag-ui-rig.js'
import { REVISIONS } from './mcp-clients.js'

const STOPPED = 'Error: The tool call was stopped before it finished.'
const SPENT = { input_tokens: 10, output_tokens: 2, model: 'small' }

const say = (attempt: Attempt, text: string) => attempt.emit('delta', { text })
const begins = (attempt: Attempt, id = 't1') =>
  attempt.emit('paperclip_tool', { id, name: 'find', status: 'running', input: { order: 7 } })
const ends = (attempt: Attempt, id = 't1', how: object = { output: { state: 'shipped' } }) =>
  attempt.emit('paperclip_tool', { id, name: 'find', status: 'completed', ...how })
const spends = (attempt: Attempt) => attempt.emit('paperclip_usage', SPENT)
const checks = (attempt: Attempt) => begins(spends(say(attempt.begin(), 'Checking.')))
const looksUp = (attempt: Attempt, text = 'Checking.Shipped.') =>
  spends(say(ends(checks(attempt)), 'Shipped.')).complete({ text })

const start = (script: Script = looksUp) =>
  startPair(script, { bridges: ['ag-ui', 'a2a', 'mcp'], work: chatWork })

const callOf = (id: string) => ({
  id,
  type: 'function',
  function: { name: 'find', arguments: '{"order":7}' },
})

/** One line for each message after the user's first, with the ids of its calls. */
const lines = ({ client }: { client: { messages: any[] } }) =>
  client.messages
    .slice(1)
    .map(({ role, content, toolCalls = [], toolCallId }) =>
      [role, toolCallId, content, ...toolCalls.map(({ id }: any) => `<${id}>`)]
        .filter(Boolean)
        .join(' '),
    )
const REPLY = ['assistant Checking. <t1>', 'tool t1 {"state":"shipped"}', 'assistant Shipped.']

describe('AG-UI', () => {
  it('streams a tool call between the texts, and ends with the usage', async () => {
    const user = chat((await start()).gateway.url)
    const events = await user.run()
    const text = ['START', 'CONTENT', 'END'].map((one) => `TEXT_MESSAGE_${one}`)
    const tool = ['START', 'ARGS', 'END', 'RESULT'].map((one) => `TOOL_CALL_${one}`)
    expect(events.slice(1, -1).map(({ type }) => type)).toEqual([...text, ...tool, ...text])
    expect(lines(user)).toEqual(REPLY)
    expect(user.client.messages[1]).toMatchObject({ toolCalls: [callOf('t1')] })
    expect(events.at(-1).usage).toEqual([
      { model: 'small', inputTokens: 20, outputTokens: 4, totalTokens: 24 },
    ])
  })

  it("keeps the calls, whatever the result's text", async () => {
    const { gateway, agent } = await start()
    for (const [result, last] of [
      ['Shipped.', 'Shipped.'],
      ['Checking.\n\nShipped.', 'Shipped.'],
      ['Shipped. Today.', 'Shipped. Today.'],
      ['Lost.', 'Lost.'],
    ]) {
      agent.script = (attempt) => looksUp(attempt, result)
      const user = chat(gateway.url)
      await user.run()
      expect(lines(user), result).toEqual(REPLY.with(-1, `assistant ${last}`))
    }
  })

  it("gives the next turn the first one's calls, and keeps a reused id apart", async () => {
    const { gateway, agent } = await start()
    const user = chat(gateway.url)
    await user.run()
    user.client.addMessage({ id: 'u2', role: 'user', content: 'Again' })
    expect(named(await user.run(), 'paperclip_omitted')).toEqual([])
    expect(agent.attempts[1]!.request.input.messages).toEqual([
      { role: 'user', content: 'Hello' },
      { role: 'assistant', content: 'Checking.', tool_calls: [callOf('t1')] },
      { role: 'tool', tool_call_id: 't1', content: '{"state":"shipped"}' },
      { role: 'assistant', content: 'Shipped.' },
      { role: 'user', content: 'Again' },
    ])
    const second = REPLY.map((line) => line.replace('t1', 't1_4'))
    expect(lines(user)).toEqual([...REPLY, 'user Again', ...second])
    expect((await gateway.get('/conversations')).body.conversations).toEqual([])
  })

  it('shows calls made together, a failed one, and one that is only reported', async () => {
    const { gateway } = await start((attempt) => {
      say(begins(begins(attempt.begin(), 'a'), 'b'), 'Wait')
      ends(attempt, 'b', { status: 'failed', error: 'No such order' })
      ends(ends(attempt, 'a', { output: 'Found' }), 'c', {}).complete({ text: 'Wait' })
    })
    const user = chat(gateway.url)
    await user.run()
    expect(lines(user)).toEqual([
      'assistant <a> <b>',
      'tool b Error: No such order',
      'tool a Found',
      'assistant Wait <c>',
      'tool c null',
    ])
  })

  it('withdraws the calls of a failed attempt, but not its usage, and replays the same', async () => {
    const { gateway } = await start((attempt) =>
      attempt.request.attempt === 1
        ? begins(ends(checks(attempt)), 't2').fail(retry)
        : looksUp(attempt),
    )
    const user = chat(gateway.url)
    for (let reader = 0; reader < 2; reader++) {
      expect((await user.run({ runId: 'run' })).at(-1).usage[0].inputTokens).toBe(30)
      expect(lines(user)).toEqual(REPLY)
    }
  })

  it('leaves a call open at an interrupt, and gives its result after the answer', async () => {
    const { gateway, agent } = await start((attempt) => checks(attempt).ask())
    const user = chat(gateway.url)
    const asked = (await user.run()).at(-1)
    expect(asked).toMatchObject({ outcome: { type: 'interrupt' }, usage: [{ inputTokens: 10 }] })
    expect(lines(user)).toEqual(REPLY.slice(0, 1))
    const resumed = user.answer(true)
    await expect.poll(() => agent.answers).toHaveLength(1)
    spends(say(ends(agent.attempts[0]!), 'Shipped.')).complete({ text: 'Shipped.' })
    expect((await resumed).at(-1).usage).toMatchObject([{ inputTokens: 10 }])
    expect(lines(user)).toEqual(REPLY)
  })

  it.each(['cancel', 'failure'])('gives an open call a result at a %s', async (how) => {
    const { gateway, agent } = await start(checks)
    const user = chat(gateway.url)
    const running = user.run()
    await expect.poll(() => lines(user)).toEqual(REPLY.slice(0, 1))
    if (how === 'cancel') await gateway.cancel(agent.attempts[0]!.request.paperclip_id)
    else agent.attempts[0]!.fail()
    expect((await running).at(-1).usage).toMatchObject([{ totalTokens: 12 }])
    expect(lines(user)).toEqual([REPLY[0], `tool t1 ${STOPPED}`])
  })

  it('closes, for the next turn, a call that the client stopped in', async () => {
    const { gateway, agent } = await start(checks)
    const user = chat(gateway.url, { fetch })
    const running = user.client.runAgent()
    await expect.poll(() => user.client.messages[1]).toMatchObject({ toolCalls: [callOf('t1')] })
    user.client.abortRun()
    await running
    agent.script = looksUp
    const messages = [...user.client.messages, { id: 'u2', role: 'user', content: 'Go on' }]
    await chat(gateway.url, { messages }).run()
    expect(agent.attempts[1]!.request.input.messages.slice(2)).toEqual([
      { role: 'tool', tool_call_id: 't1', content: STOPPED },
      { role: 'user', content: 'Go on' },
    ])
  })

  it('passes on what a chat action has a place for, and names the rest', async () => {
    const { gateway, agent } = await start()
    const messages = [
      { id: 's', role: 'system', content: 'Be brief.' },
      { id: 'o', role: 'tool', toolCallId: 'none', content: '1' },
      { id: 'a', role: 'assistant', toolCalls: [callOf('c')] },
      { ...hello, name: 'Ada' },
      { id: 't', role: 'tool', toolCallId: 'c', content: '', error: 'Denied' },
    ]
    const context = [{ description: 'Page', value: 'Home' }]
    const events = await chat(gateway.url, { messages }).run({ context })
    const { request } = agent.attempts[0]!
    expect(request.input.messages).toEqual([
      { role: 'assistant', content: '', tool_calls: [callOf('c')] },
      { role: 'tool', tool_call_id: 'c', content: 'Error: Denied' },
      { role: 'user', content: 'Hello' },
    ])
    expect(request.context.ag_ui).toEqual({ context })
    const [{ details }] = named(events, 'paperclip_omitted')
    expect(details.map(({ path }: any) => path)).toEqual(['/messages/0', '/messages/1'])
  })
})

describe('A2A', () => {
  const part = (adk_type: string, fields: object) => ({
    data: { id: 't1', name: 'find', ...fields },
    mediaType: 'application/json',
    metadata: { adk_type },
  })
  const CALL = part('function_call', { args: { order: 7 } })
  const RESPONSE = part('function_response', { response: { state: 'shipped' } })
  const history = (task: any) => (task.history ?? []).flatMap(({ parts }: any) => parts)

  it('streams calls and results as data parts, and keeps them as history', async () => {
    const { gateway, agent } = await start()
    const client = await connect(gateway.url)
    const events = await all(client.stream())
    expect(agent.attempts[0]!.request.input).toEqual({
      messages: [{ role: 'user', content: 'Hi' }],
    })
    const [before, call, response, after] = events.slice(2)
    expect(outline([before, after])).toEqual(['text = "Checking."', 'text + "Shipped."'])
    expect([call, response].map(({ statusUpdate }) => statusUpdate.status)).toMatchObject([
      { state: 'TASK_STATE_WORKING', message: { parts: [CALL] } },
      { state: 'TASK_STATE_WORKING', message: { parts: [RESPONSE] } },
    ])
    const usage = { input_tokens: 20, output_tokens: 4 }
    expect(events.at(-1).statusUpdate.metadata).toEqual({ usage })
    const { id } = events[0].task
    expect((await client.get(id)).metadata.usage).toEqual(usage)
    expect(history(await client.get(id))).toEqual([CALL, RESPONSE])
    expect(history(await client.get(id, 1))).toEqual([RESPONSE])
    expect(history(await client.get(id, 0))).toEqual([])
  })

  it("drops a failed attempt's calls, and lets none hide a question", async () => {
    const { gateway } = await start((attempt) => {
      if (attempt.request.attempt === 1) return ends(checks(attempt)).fail(retry)
      ends(checks(attempt).ask(), 't1', { status: 'failed', error: 'No' })
    })
    const client = await connect(gateway.url)
    const { id } = await client.send()
    await expect
      .poll(async () => history(await client.get(id)))
      .toEqual([CALL, part('function_response', { response: { error: 'No' } })])
    expect((await client.get(id)).status.state).toBe('TASK_STATE_INPUT_REQUIRED')
  })

  it("gives the a2a back end a reply that the agent's calls leave whole", async () => {
    const far = await start()
    const worker = { type: 'a2a', url: `${far.gateway.url}/a2a/worker` }
    const gateway = await startGateway({ agents: { worker } })
    const input = { messages: [{ role: 'user', content: 'Hi' }] }
    for (let turn = 0; turn < 2; turn++) {
      const { data } = await gateway.run({ action: 'chat', input, meta: { conversation_id: 'c' } })
      const text = 'Checking.Shipped.'
      expect(data).toMatchObject({ text, data: { text } })
    }
    expect(far.agent.attempts[1]!.request.input.messages[0].content).toContain('Checking.Shipped.')
  })
})

it.each(REVISIONS)('MCP $revision calls it, and reports a tool as progress', async (revision) => {
  const { gateway, agent } = await start(checks)
  const client = await revision.connect(gateway.url)
  expect((await client.list())[0].inputSchema.required).toEqual(['messages'])
  const reports: any[] = []
  const input = { messages: [{ role: 'user', content: 'Hi' }] }
  const result = client.call(input, { onprogress: (report: any) => reports.push(report) })
  await expect.poll(() => reports).toMatchObject([{ message: 'Calling find' }])
  ends(agent.attempts[0]!).complete({ text: 'Shipped.' })
  expect((await result).structuredContent).toEqual({ text: 'Shipped.' })
})

it('the flat dialect passes the events on', async () => {
  const { url } = (await start()).gateway
  const [requestId, payload] = ['req_12345678', { messages: [{ role: 'user', content: 'Hi' }] }]
  await fetch(`${url}/api/agent/execute`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ version: 'v1.3.0', requestId, action: 'work', payload, stream: true }),
  })
  const stream = await (await fetch(`${url}/api/agent/stream?requestId=${requestId}`)).text()
  expect(stream).toMatch(/paperclip_usage.*paperclip_tool.*openclaw-result.*Checking.Shipped/s)
})
