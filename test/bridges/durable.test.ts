/** How each bridge shows steps, and questions that close, are restated, or are someone else's. */
import { describe, expect, it } from 'vitest'
import { caller } from '../support/caller.js'
import { durablePair, park, step } from '../support/durable-agent.js'
import { hold, rawAgent, type Attempt } from '../support/raw-agent.js'
import { all, connect as connectA2a, outline } from './a2a-rig.js'
import { chat, named } from './ag-ui-rig.js'
import { legacy, REVISIONS, textOf } from './mcp-clients.js'

const ASKED = { question_id: 'q1', question: 'Go ahead?' }
const SCOPED = { ...ASKED, scope: 'refunds' }
const withdraw = (attempt: Attempt) =>
  attempt.emit('paperclip_question_closed', { question_id: 'q1' })
const yes = { action: 'accept', content: { answer: 'yes' } }

async function startScene(bridge: string) {
  const child = await rawAgent(hold)
  const pair = await durablePair({
    bridges: [bridge],
    worker: { may_call: ['child'] },
    agents: { child: child.config },
  })
  const { agent, gateway, next } = pair
  const id = () => agent.attempts[0]!.request.paperclip_id as string
  const asking = () => gateway.reaches(id(), { status: 'input_required' })
  return {
    ...pair,
    child,
    id,
    asking,
    /** Cuts the attempt, and gives the next one once it has restated the question. */
    async crash(attempt: Attempt) {
      attempt.cut()
      const second = await next(1)
      const stream = await gateway.watch(`/runs/${id()}/events`)
      const restated = () => stream.events.filter(({ event }) => event === 'input_required')
      await expect.poll(restated).toHaveLength(3)
      stream.close()
      return second
    },
    async completeOnAnswer(attempt: Attempt, to = agent) {
      await expect.poll(() => to.answers).toHaveLength(1)
      attempt.complete(to.answers[0].value)
    },
    async askInChild(attempt: Attempt) {
      await caller(gateway.url, attempt.request.context.scope_token).start({ agent_id: 'child' })
      ;(await child.attempt()).emit('input_required', ASKED)
    },
  }
}

describe.each(REVISIONS)('MCP $revision', ({ connect }) => {
  it("shows no form for a supervisor's question, and waits", async () => {
    const { gateway, next, id, completeOnAnswer } = await startScene('mcp')
    const said: string[] = []
    const onprogress = ({ message }: any) => said.push(message)
    // With no forms, a question for the user would cancel the run.
    const calling = (await connect(gateway.url)).call({}, { onprogress })
    const attempt = step(await next(0), 'load').emit('input_required', SCOPED)
    await expect.poll(() => said).toEqual(['Waiting for a supervisor.'])
    await gateway.answer(id(), 'approved')
    await completeOnAnswer(attempt)
    expect(textOf(await calling)).toBe('approved')
  })

  it('takes the reply to one form, though its question was restated meanwhile', async () => {
    const { gateway, next, crash, completeOnAnswer } = await startScene('mcp')
    const forms: ((reply: object) => void)[] = []
    const elicit = () => new Promise((resolve) => forms.push(resolve))
    const calling = (await connect(gateway.url, { elicit })).call()
    const first = (await next(0)).emit('input_required', ASKED)
    await expect.poll(() => forms).toHaveLength(1)
    const second = await crash(first)
    forms[0]!(yes)
    await completeOnAnswer(second)
    expect([textOf(await calling), forms.length]).toEqual(['yes', 1])
  })

  it("asks a child's question", async () => {
    const { gateway, next, child, askInChild, completeOnAnswer } = await startScene('mcp')
    const calling = (await connect(gateway.url, { elicit: () => yes })).call()
    const attempt = await next(0)
    await askInChild(attempt)
    await completeOnAnswer(attempt, child)
    expect(textOf(await calling)).toBe('yes')
  })
})

it('MCP 2025-11-25 takes back the form of a question that closes', async () => {
  const { gateway, next } = await startScene('mcp')
  let form: AbortSignal | undefined
  const elicit = (_: unknown, signal: AbortSignal) => new Promise(() => (form = signal))
  const calling = (await legacy(gateway.url, { elicit })).call()
  const attempt = (await next(0)).emit('input_required', ASKED)
  await expect.poll(() => form).toBeDefined()
  withdraw(attempt)
  await expect.poll(() => form?.aborted).toBe(true)
  attempt.complete('went on')
  expect(textOf(await calling)).toBe('went on')
})

describe('A2A', () => {
  it('keeps working through a supervisor, a step and a sleep', async () => {
    const { gateway, next, id, asking } = await startScene('a2a')
    const client = await connectA2a(gateway.url)
    const events = all(client.stream())
    const first = (await next(0)).emit('delta', { text: 'a' }).emit('input_required', SCOPED)
    await asking()
    expect((await client.list({ status: 'TASK_STATE_INPUT_REQUIRED' })).tasks).toBeUndefined()
    await expect(client.send({ taskId: id() })).rejects.toThrow(/no open question for you/)
    await gateway.answer(id(), true)
    park(step(first, 'pay'), { wake_at: Date.now() + 2_000 })
    ;(await next(1)).emit('delta', { text: 'b' }).complete(null)
    expect(outline(await events)).toEqual([
      'task SUBMITTED',
      'WORKING',
      'text = "a"',
      'WORKING Waiting for a supervisor.',
      'WORKING',
      expect.stringMatching(/^SUBMITTED Sleeping until 20/),
      'WORKING',
      'text + "b"',
      'text + "".',
      'COMPLETED',
    ])
  })

  it('takes the answer to a restated question', async () => {
    const { gateway, next, crash, completeOnAnswer } = await startScene('a2a')
    const client = await connectA2a(gateway.url)
    const sending = client.send()
    const first = (await next(0)).emit('input_required', ASKED)
    const { id: taskId } = await sending
    const second = await crash(first)
    const [task] = await Promise.all([client.send({ taskId }), completeOnAnswer(second)])
    expect(task.status.state).toBe('TASK_STATE_COMPLETED')
  })

  it("works again when a question closes, and asks a child's", async () => {
    const { gateway, next, child, asking, askInChild, completeOnAnswer } = await startScene('a2a')
    const client = await connectA2a(gateway.url)
    const sending = client.send()
    const attempt = (await next(0)).emit('input_required', ASKED)
    const { id: taskId } = await sending
    withdraw(attempt)
    const state = async () => (await client.get(taskId)).status.state
    await expect.poll(state).toBe('TASK_STATE_WORKING')
    await askInChild(attempt)
    await asking()
    const [task] = await Promise.all([client.send({ taskId }), completeOnAnswer(attempt, child)])
    expect(task.status.state).toBe('TASK_STATE_COMPLETED')
  })
})

describe('AG-UI', () => {
  it("is not interrupted by a supervisor's question, and shows no step", async () => {
    const { gateway, next, id, asking, completeOnAnswer } = await startScene('ag-ui')
    const running = chat(gateway.url).run()
    const attempt = step(await next(0), 'load').emit('input_required', SCOPED)
    await asking()
    await gateway.answer(id(), 'approved')
    await completeOnAnswer(attempt)
    const events = await running
    expect(events.filter(({ type }) => type === 'CUSTOM')).toMatchObject([
      { name: 'input_required', value: SCOPED },
    ])
    expect(events.at(-1)).toMatchObject({ outcome: { type: 'success' }, result: 'approved' })
  })

  it('takes the answer to a restated question, and shows the text once', async () => {
    const { gateway, next, crash, completeOnAnswer } = await startScene('ag-ui')
    const { run, answer, shown } = chat(gateway.url)
    const running = run()
    const first = (await next(0)).emit('delta', { text: 'Found ' })
    step(first, 'load').emit('input_required', ASKED)
    await running
    const second = await crash(first)
    const [events] = await Promise.all([answer('Found it'), completeOnAnswer(second)])
    expect(named(events, 'paperclip_omitted')).toEqual([])
    expect(shown()).toEqual(['user: Hello', 'assistant: Found ', 'assistant: it'])
  })

  it("says that an answer came after its question closed, and asks a child's", async () => {
    const { gateway, next, id, child, askInChild, completeOnAnswer } = await startScene('ag-ui')
    const { run, answer } = chat(gateway.url)
    const running = run()
    const attempt = (await next(0)).emit('input_required', ASKED)
    await running
    withdraw(attempt)
    await gateway.reaches(id(), { status: 'running' })
    const [late] = await Promise.all([answer('late'), askInChild(attempt)])
    expect(late.filter(({ type }) => type === 'CUSTOM')).toMatchObject([
      { name: 'paperclip_omitted', value: { count: 1 } },
    ])
    const [events] = await Promise.all([answer('yes'), completeOnAnswer(attempt, child)])
    expect(events.at(-1).result).toBe('yes')
  })
})

it('the flat dialect leaves steps out of its stream', async () => {
  const { gateway, next } = await durablePair()
  const requestId = 'req_12345678'
  await fetch(`${gateway.url}/api/agent/execute`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ version: 'v1.3', requestId, action: 'work', payload: {}, stream: true }),
  })
  step(await next(0), 'load').complete()
  const text = await (await fetch(`${gateway.url}/api/agent/stream?requestId=${requestId}`)).text()
  expect(text.match(/(?<="event":")\w+/g)).toEqual(['started', 'completed'])
})
