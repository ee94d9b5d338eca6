import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { contract } from '../../src/gateway/backends/openai/contract.js'
import { startGateway } from '../support/gateway.js'
import { holdAndResume, rawAgent, resumableContract, type Attempt } from '../support/raw-agent.js'
import { chat, hello, idOf, named, refused, retry, startBridge } from './ag-ui-rig.js'

const say = (attempt: Attempt, text: string) => attempt.emit('delta', { text })
const think = (attempt: Attempt, text: string) =>
  attempt.emit('delta', { text, channel: 'reasoning' })

describe('a run', () => {
  it('streams reasoning, text, progress and declared events', async () => {
    const { gateway } = await startBridge(
      (attempt) => {
        think(attempt.begin(), 'Hm').emit('progress', { percent: 40 }).emit('page', { n: 1 })
        say(say(attempt, 'Hi '), 'there').complete({ text: 'Hi there' })
      },
      { work: { events: { page: {} } } },
    )
    const { run, shown } = chat(gateway.url)
    const events = await run()
    expect(shown()).toEqual(['user: Hello', 'reasoning: Hm', 'assistant: Hi there'])
    expect(named(events, 'progress')).toEqual([{ percent: 40 }])
    expect(named(events, 'page')).toEqual([{ n: 1 }])
    expect(events.at(-1).result).toEqual({ text: 'Hi there' })
    expect(await gateway.snapshot(idOf(events))).toMatchObject({ session_id: 'thread' })
  })

  it.each([
    ['', { text: 'Whole' }, ['Whole']],
    ['Wh', 'Whole', ['Whole']],
    ['Draft', { text: 'Final' }, ['Final']],
    ['Said', {}, ['Said']],
    ['Said', null, ['Said']],
    ['Said', { n: 1 }, ['Said', '```json\n{\n  "n": 1\n}\n```']],
  ])('shows, after %j, the result %j', async (text, data, expected) => {
    const { gateway } = await startBridge((attempt) => say(attempt.begin(), text).complete(data))
    const { run, client } = chat(gateway.url)
    await run()
    expect(client.messages.slice(1).map(({ content }) => content)).toEqual(expected)
  })

  it('fits any conversation to the input of chat, and names what it leaves out', async () => {
    const work = { input: contract.actions.chat!.input }
    const { gateway, agent } = await startBridge(undefined, { work })
    const call = { id: 'c', type: 'function', function: { name: 'f', arguments: '{}' } }
    const content = [
      { type: 'text', id: 'p', text: 'Look' },
      { type: 'image', source: { type: 'data', mimeType: 'image/png', value: 'AA==' } },
      { type: 'image', source: { type: 'url', value: 'https://example.com/a.png' } },
    ]
    const messages = [
      { id: 's', role: 'system', content: 'Be brief.' },
      { id: 'r', role: 'reasoning', content: 'Hm' },
      { id: 'a', role: 'assistant', toolCalls: [call] },
      { id: 't', role: 'tool', toolCallId: 'c', content: '1' },
      { id: 'u', role: 'user', name: 'Ada', metadata: { a: 1 }, content },
    ]
    const events = await chat(gateway.url, { messages, initialState: { n: 1 } }).run({
      context: [{ description: 'Page', value: 'Home' }],
      forwardedProps: { tone: 'dry' },
    })
    const { input, context } = agent.attempts[0]!.request
    expect(input.messages).toEqual([
      { role: 'system', content: 'Be brief.\n\nPage:\nHome' },
      {
        role: 'user',
        name: 'Ada',
        content: [
          { type: 'text', text: 'Look' },
          { type: 'image_url', image_url: { url: 'data:image/png;base64,AA==' } },
          { type: 'text', text: '[An attachment (image) could not be passed on.]' },
        ],
      },
    ])
    expect(context.ag_ui).toEqual({ state: { n: 1 }, forwardedProps: { tone: 'dry' } })
    expect(named(events, 'paperclip_omitted')[0].details.map(({ path }: any) => path)).toEqual([
      '/messages/2/toolCalls',
      '/messages/3',
      '/messages/4/content/2',
    ])
  })

  it('is joined by a repeated runId, even from a client that holds its reply', async () => {
    const { gateway, agent } = await startBridge((one) => say(think(one.begin(), 'Hm'), 'Hi'))
    const [first, second] = [chat(gateway.url), chat(gateway.url)]
    const runs = [first.run({ runId: 'run' }), second.run({ runId: 'run' })]
    await second.shows('assistant: Hi')
    agent.attempts[0]!.complete()
    await Promise.all(runs)
    await first.run({ runId: 'run' })
    expect(first.shown()).toEqual(['user: Hello', 'reasoning: Hm', 'assistant: Hi'])
    expect(first.client.messages).toEqual(second.client.messages)
    expect(agent.attempts).toHaveLength(1)
    const messages = [{ ...hello, content: 'Other' }]
    expect(await refused(gateway.url, { messages })).toBe('409 conflict')
  })

  it('fails with a code and a traceback_id', async () => {
    const { gateway } = await startBridge((one) => say(one.begin(), 'Hi').fail({ code: 'quota' }))
    const ending = (await chat(gateway.url).run()).at(-1)
    expect(ending).toMatchObject({ type: 'RUN_ERROR', code: 'quota' })
    expect(ending.message).toBe(`It broke (quota, ${ending.metadata.paperclip.traceback_id})`)
  })

  it('replaces a failed attempt with the cached result', async () => {
    const { gateway, agent } = await startBridge((one) => one.begin().complete({ text: 'Kept' }), {
      worker: { idempotent: true, fallback: ['cache'] },
    })
    await chat(gateway.url).run()
    agent.script = (attempt) => say(attempt.begin(), 'Wrong').fail()
    const { run, shown } = chat(gateway.url)
    expect((await run()).at(-1).metadata.paperclip.served_by).toBe('cache')
    expect(shown()).toEqual(['user: Hello', 'assistant: Kept'])
  })

  it('stops the agent when the client aborts', async () => {
    const { gateway, agent } = await startBridge((attempt) => say(attempt.begin(), 'Hi'))
    const { client, shows } = chat(gateway.url, { fetch })
    const running = client.runAgent()
    await shows('assistant: Hi')
    client.abortRun()
    await running
    await expect.poll(() => agent.cancels).toHaveLength(1)
  })

  it.each(['cancel', 'delete', 'close'])('ends its stream on a %s elsewhere', async (how) => {
    const { gateway, agent } = await startBridge((attempt) => say(attempt.begin(), 'Hi'))
    const { run, shows } = chat(gateway.url)
    const running = run()
    await shows('assistant: Hi')
    const id = agent.attempts[0]!.request.paperclip_id
    if (how === 'cancel') await gateway.cancel(id)
    else if (how === 'delete') await gateway.delete(`/runs/${id}`)
    else await gateway.instance.close()
    const { outcome, code } = (await running).at(-1)
    const expected = {
      cancel: /^cancelled$/,
      delete: /cancelled|unknown_run/,
      close: /interrupted/,
    }
    expect(outcome?.type ?? code).toMatch(expected[how as 'cancel'])
  })

  it('ends its stream when the gateway stops, and is rejoined at the next', async () => {
    const agent = await rawAgent(holdAndResume, resumableContract())
    const config = { bridges: ['ag-ui'], agents: { worker: agent.config } }
    const gateway = await startGateway(config)
    const { client, run, shown, shows } = chat(gateway.url)
    const running = run({ runId: 'run' })
    say(await agent.attempt(), 'Hi')
    await shows('assistant: Hi')
    await gateway.instance.close()
    expect((await running).at(-1)).toMatchObject({ type: 'RUN_ERROR', code: 'overloaded' })
    client.url = client.url.replace(gateway.url, (await startGateway(config, gateway.folder)).url)
    say(await agent.attempt(1), ' there').complete()
    await run({ runId: 'run' })
    expect(shown()).toEqual(['user: Hello', 'assistant: Hi there'])
  })
})

describe('a question', () => {
  async function asked() {
    const pair = await startBridge((one) => say(one.begin(), 'Wait').ask('q1', { type: 'boolean' }))
    const user = chat(pair.gateway.url)
    const id = idOf(await user.run())
    return { ...pair, ...user, id, attempt: pair.agent.attempts[0]! }
  }

  it('is an interrupt, which outlasts a bad answer and takes a good one once', async () => {
    const { gateway, agent, attempt, client, answer, run, shown } = await asked()
    expect(client.pendingInterrupts).toMatchObject([
      { reason: 'input_required', message: 'Go ahead?', responseSchema: { type: 'boolean' } },
    ])
    const entry = { interruptId: client.pendingInterrupts[0]!.id, status: 'resolved' }
    const resume = (payload: unknown) => ({ resume: [{ ...entry, payload }] })
    expect(await refused(gateway.url, resume('yes'))).toBe('400 invalid_payload')
    const running = answer(false)
    await expect.poll(() => agent.answers).toMatchObject([{ value: false }])
    say(attempt, 'Done').complete()
    await running
    expect(named(await run(resume(false)), 'paperclip_omitted')).toEqual([])
    expect(named(await run(resume(true)), 'paperclip_omitted')).toHaveLength(1)
    expect(shown()).toEqual(['user: Hello', 'assistant: Wait', 'assistant: Done'])
    expect([agent.attempts.length, agent.answers.length, agent.cancels.length]).toEqual([1, 1, 0])
  })

  it('does not give its answer to the question of a later attempt', async () => {
    const { gateway, agent, attempt, id, answer, shown } = await asked()
    attempt.fail(retry)
    await gateway.reaches(id, { attempt: 2, status: 'input_required' })
    const events = await answer(true)
    expect(events.at(-1).outcome.type).toBe('interrupt')
    expect(named(events, 'paperclip_omitted')).toHaveLength(1)
    expect(shown()).toEqual(['user: Hello', 'assistant: Wait'])
    expect(agent.answers).toEqual([])
  })

  it.each([false, true])('may be abandoned (deleted: %s)', async (deleted) => {
    const { gateway, agent, id, abandon } = await asked()
    if (deleted) await gateway.delete(`/runs/${id}`)
    expect((await abandon()).at(-1).outcome).toEqual({ type: 'cancelled' })
    await expect.poll(() => agent.cancels).toHaveLength(1)
    expect(agent.attempts).toHaveLength(1)
  })

  it('gives way to a new message', async () => {
    const { gateway, agent, id, client, abandon, shown } = await asked()
    agent.script = (attempt) => attempt.begin().complete('Fine')
    client.addMessage({ id: 'u2', role: 'user', content: 'Forget it' })
    await abandon()
    expect(shown().slice(2)).toEqual(['user: Forget it', 'assistant: Fine'])
    await gateway.reaches(id, { status: 'cancelled' })
  })

  it('is resumed at a gateway that did not ask it', async () => {
    const { gateway, agent, id, client, answer, shown } = await asked()
    await gateway.cancel(id)
    await gateway.instance.close()
    const config = { bridges: ['ag-ui'], agents: { worker: agent.config } }
    client.url = client.url.replace(gateway.url, (await startGateway(config, gateway.folder)).url)
    expect((await answer(true)).at(-1).outcome).toEqual({ type: 'cancelled' })
    expect(shown()).toEqual(['user: Hello', 'assistant: Wait'])
  })
})

it('leaves a client with the last attempt alone, whatever the journal', async () => {
  const { gateway, agent } = await startBridge()
  const kind = fc.constantFrom('text', 'reasoning', 'progress', 'ask')
  const steps = fc.array(fc.tuple(kind, fc.constantFrom('', 'a', '\n\ndata: é')), { maxLength: 5 })
  const attempts = fc.array(steps, { minLength: 1, maxLength: 3 })
  const endings = fc.constantFrom('same', 'other', 'failed')
  const earlier = fc.subarray([
    { id: 'r0', role: 'reasoning', content: 'Earlier' },
    { id: 'a0', role: 'assistant', content: 'Before' },
  ])
  const property = fc.asyncProperty(attempts, endings, earlier, async (plan, ending, history) => {
    const all = (wanted: string) =>
      plan.at(-1)!.reduce((sum, [kind, text]) => sum + (kind === wanted ? text : ''), '')
    const result = ending === 'other' ? 'Other' : all('text')
    agent.script = async (attempt) => {
      attempt.begin()
      for (const [index, [kind, text]] of plan[attempt.request.attempt - 1]!.entries()) {
        if (kind === 'progress') attempt.emit('progress', { message: text })
        else if (kind !== 'ask') attempt.emit('delta', { text, channel: kind })
        else {
          const answered = agent.answers.length
          attempt.ask(`q${index}`)
          while (agent.answers.length === answered && !attempt.closed)
            await new Promise(setImmediate)
        }
      }
      if (attempt.request.attempt < plan.length) attempt.fail(retry)
      else if (ending === 'failed') attempt.fail()
      else attempt.complete({ text: result })
    }
    const messages = [...history, hello]
    const [live, late] = [chat(gateway.url, { messages }), chat(gateway.url, { messages })]
    const runId = crypto.randomUUID()
    let last = (await live.run({ runId })).at(-1)
    while (last.outcome?.type === 'interrupt') last = (await live.answer(true)).at(-1)
    expect(last.type).toBe(ending === 'failed' ? 'RUN_ERROR' : 'RUN_FINISHED')
    await late.run({ runId })
    await late.run({ runId })
    for (const { client } of [live, late]) {
      const added = client.messages.slice(messages.length)
      const by = (role: string) =>
        added.map((one) => (one.role === role ? one.content : '')).join('')
      expect(client.messages.slice(0, messages.length)).toEqual(messages)
      expect([by('assistant'), by('reasoning')]).toEqual([result, all('reasoning')])
    }
  })
  await fc.assert(property, { seed: 9, numRuns: 40 })
})

it('serves an agent and an action with the longest names', async () => {
  const name = 'a'.repeat(128)
  const agent = await rawAgent(undefined, { agent_id: name, version: '1', actions: { [name]: {} } })
  const { url } = await startGateway({
    bridges: ['ag-ui', 'a2a'],
    agents: { [name]: agent.config },
  })
  const card = await fetch(`${url}/a2a/${name}/.well-known/agent-card.json`)
  expect((await card.json()).skills).toMatchObject([{ id: name }])
  const stream = await fetch(`${url}/ag-ui/${name}/${name}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ threadId: 't', runId: 'r', messages: [], tools: [], context: [] }),
  })
  expect(await stream.text()).toContain('RUN_FINISHED')
})
