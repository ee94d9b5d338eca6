import { describe, expect, it } from 'vitest'
import { onSharedStore, startGateway } from '../support/gateway.js'
import { echo, echoOrHold, hold, rawAgent } from '../support/raw-agent.js'
import { all, connect, outline, startBridged } from './a2a-rig.js'

const string = { type: 'string' }
const held = { parts: [{ data: { hold: true } }], returnImmediately: true }
const resultOf = (task: any) => task.artifacts.at(-1).parts[0].data

describe('a message', () => {
  it('runs the action on its data part, and gives the result as an artifact', async () => {
    const { client, gateway, agent } = await startBridged()
    const task = await client.send({ messageId: 'm', contextId: 'c', parts: [{ data: { n: 1 } }] })
    expect(task).toMatchObject({
      contextId: 'c',
      status: { state: 'TASK_STATE_COMPLETED' },
      artifacts: [{ artifactId: 'result', parts: [{ data: { n: 1 } }] }],
    })
    expect(await client.get(task.id)).toEqual(task)
    const run = await (await fetch(`${gateway.url}/api/paperclip/runs/${task.id}`)).json()
    expect(run).toMatchObject({ action: 'work', session_id: 'c', status: 'completed' })
    expect(agent.attempts[0]!.request.context.a2a_message_id).toBe('m')
  })

  it.each([
    [{ messages: { type: 'array' } }, [], { messages: [{ role: 'user', content: 'a\nb' }] }],
    [{ city: string, note: string }, ['city'], { city: 'a\nb' }],
    [{ text: string }, [], { text: 'a\nb' }],
  ])('fits text to the input %j', async (properties, required, expected) => {
    const input = { type: 'object', properties, required }
    const { client } = await startBridged(echo, { work: { input } })
    const task = await client.send({ parts: [{ text: 'a' }, { text: 'b' }] })
    expect(resultOf(task)).toEqual(expected)
  })

  it('picks its skill by metadata, else chat, else lists the skills', async () => {
    const offering = async (...names: string[]) => {
      const actions = Object.fromEntries(names.map((name) => [name, {}]))
      return (await rawAgent(echo, { agent_id: 'any', version: '1', actions })).config
    }
    const agents = { talker: await offering('sum', 'chat'), tools: await offering('sum', 'sort') }
    const { url } = await startGateway({ bridges: ['a2a'], agents })
    const [talker, tools] = [await connect(url, {}, 'talker'), await connect(url, {}, 'tools')]
    expect((await talker.send()).metadata.skill).toBe('chat')
    const task = await tools.send({ metadata: { skill: 'sort' } })
    expect(task.metadata.skill).toBe('sort')
    await expect(tools.send()).rejects.toThrow(/metadata\.skill.*sum, sort/)
    await expect(tools.send({ metadata: { skill: 'srot' } })).rejects.toThrow(/"sort"/)
    await expect(talker.get(task.id)).rejects.toMatchObject({ name: 'TaskNotFoundError' })
  })

  it('joins its run when repeated, and is refused if it has changed', async () => {
    const { client, agent } = await startBridged()
    const task = await client.send({ messageId: 'm' })
    expect(await client.send({ messageId: 'm' })).toEqual(task)
    expect(await all(client.stream({ messageId: 'm' }))).toEqual([{ task }])
    await expect(client.send({ messageId: 'm', parts: [{ text: 'Bye' }] })).rejects.toThrow(
      /Use a new messageId/,
    )
    expect(agent.attempts).toHaveLength(1)
  })

  it('is refused if it breaks the contract or holds a file', async () => {
    const input = { type: 'object', properties: { n: { type: 'number' } } }
    const { client, agent } = await startBridged(echo, { work: { input } })
    await expect(client.send({ parts: [{ data: { n: 'one' } }] })).rejects.toMatchObject({
      envelopeCode: -32602,
      message: expect.stringContaining('input/n'),
    })
    await expect(client.send({ parts: [{ raw: 'aGk=' }] })).rejects.toMatchObject({
      name: 'ContentTypeNotSupportedError',
    })
    expect(agent.attempts).toEqual([])
  })

  it('marks a partial result', async () => {
    const fields = { status: 'partial', metadata: { reason: 'No time' } }
    const { client } = await startBridged((attempt) => attempt.begin().complete({}, fields))
    const { status, artifacts } = await client.send()
    expect(status.message.parts).toEqual([{ text: 'This result is partial.' }])
    expect(artifacts[0].metadata).toEqual({ status: 'partial', reason: 'No time' })
  })

  it('gives a failure with its code and traceback_id', async () => {
    const { client } = await startBridged((attempt) => attempt.begin().fail({ code: 'no_stock' }))
    const { state, message } = (await client.send()).status
    expect(state).toBe('TASK_STATE_FAILED')
    expect(message.metadata).toMatchObject({ code: 'no_stock', traceback_id: expect.any(String) })
    expect(message.parts).toEqual([
      { text: `It broke (no_stock, traceback_id ${message.metadata.traceback_id})` },
    ])
  })
})

describe('a stream', () => {
  it('carries progress, text and the result, but no reasoning', async () => {
    const { client } = await startBridged((attempt) =>
      attempt
        .begin()
        .emit('progress', { percent: 50, message: 'Reading' })
        .emit('delta', { text: 'Hmm', channel: 'reasoning' })
        .emit('delta', { text: 'Hel' })
        .emit('delta', { text: 'lo' })
        .complete({ text: 'Hello' }),
    )
    expect(outline(await all(client.stream()))).toEqual([
      'task SUBMITTED',
      'WORKING',
      'WORKING Reading',
      'text = "Hel"',
      'text + "lo"',
      'text + "".',
      'result = {"text":"Hello"}.',
      'COMPLETED',
    ])
  })

  it('replaces text that a retry withdraws, or that the result corrects', async () => {
    const retry_strategy = { type: 'exponential_backoff', max_attempts: 2, base_delay_ms: 1 }
    const { client } = await startBridged(
      (attempt) =>
        attempt.request.attempt === 1
          ? attempt.begin().emit('delta', { text: 'No' }).fail({ retryable: true, retry_strategy })
          : attempt.begin().emit('delta', { text: 'Ye' }).complete('Yes'),
      { work: { idempotent: true } },
    )
    const events = await all(client.stream())
    expect(outline(events).filter((line) => line.startsWith('text'))).toEqual([
      'text = "No"',
      'text = ""',
      'text = "Ye"',
      'text = "Yes".',
    ])
    expect((await client.get(events[0].task.id)).artifacts[0].parts).toEqual([{ text: 'Yes' }])
  })

  it('may be left, and taken up again from the task as it stands', async () => {
    const { client, agent } = await startBridged((one) => one.begin().emit('delta', { text: 'a' }))
    let id = ''
    for await (const { task, artifactUpdate } of client.stream()) {
      id ||= task.id
      if (artifactUpdate) break
    }
    const events = client.subscribe(id)
    expect((await events.next()).value.task.artifacts[0].parts).toEqual([{ text: 'a' }])
    agent.attempts[0]!.emit('delta', { text: 'b' }).complete(null)
    expect(outline(await all(events))).toEqual(['text + "b"', 'text + "".', 'COMPLETED'])
    await expect(all(client.subscribe(id))).rejects.toThrow(/has ended/)
  })
})

describe('a question', () => {
  it('ends the turn, and is answered by a message with the taskId', async () => {
    const { client, agent } = await startBridged((attempt) =>
      attempt.begin().ask('q1', { type: 'boolean' }).emit('progress', { percent: 5 }),
    )
    const asked = await all(client.stream())
    expect(outline(asked).at(-1)).toBe('INPUT_REQUIRED Go ahead?')
    const taskId = asked[0].task.id
    const watching = client.subscribe(taskId)
    expect((await watching.next()).value.task.status.message.metadata).toEqual({
      question_id: 'q1',
      schema: { type: 'boolean' },
    })
    await expect(client.send({ taskId, parts: [{ text: 'Hm' }] })).rejects.toThrow(/does not fit/)
    await expect(client.send({ taskId, contextId: 'other' })).rejects.toThrow(/another context/)

    const first = { taskId, parts: [{ text: 'true' }], metadata: { question_id: 'q1' } }
    const second = client.send(first)
    await expect.poll(() => agent.answers.length).toBe(1)
    agent.attempts[0]!.ask('q2')
    expect((await second).status.message.metadata.question_id).toBe('q2')
    // Sent again, it is not taken as the answer to the next question.
    expect((await client.send(first)).status.message.metadata.question_id).toBe('q2')

    const last = all(client.stream({ taskId, parts: [{ text: 'true' }] }))
    await expect.poll(() => agent.answers.map(({ value }) => value)).toEqual([true, 'true'])
    agent.attempts[0]!.complete(1)
    expect(outline(await last)).toEqual(['task WORKING', 'result = 1.', 'COMPLETED'])
    expect(outline(await all(watching))).toContain('INPUT_REQUIRED Go ahead?')
    await expect(client.send({ taskId })).rejects.toMatchObject({
      name: 'UnsupportedOperationError',
    })
  })
})

describe('tasks', () => {
  it('can be cancelled until they end', async () => {
    const { client, agent } = await startBridged(echoOrHold)
    const { id } = await client.send(held)
    await agent.attempt()
    const events = client.subscribe(id)
    await events.next()
    expect((await client.cancel(id)).status.state).toBe('TASK_STATE_CANCELED')
    expect(outline(await all(events)).at(-1)).toBe('CANCELED')
    await expect.poll(() => agent.cancels.length).toBe(1)
    await expect(client.cancel((await client.send()).id)).rejects.toMatchObject({
      name: 'TaskNotCancelableError',
    })
  })

  it('are listed newest first, in pages and by filter', async () => {
    const { client } = await startBridged(echoOrHold)
    const [a, b] = [await client.send({ contextId: 'c' }), await client.send()]
    const c = await client.send({ ...held, contextId: 'c' })
    const ids = async (filter: object) =>
      ((await client.list(filter)).tasks ?? []).map(({ id }: any) => id)
    const page = await client.list({ pageSize: 2 })
    expect(page).toMatchObject({ totalSize: 3, tasks: [{ id: c.id }, { status: b.status }] })
    expect(page.tasks[1].artifacts).toBeUndefined()
    expect(await ids({ pageToken: page.nextPageToken })).toEqual([a.id])
    expect(await ids({ contextId: 'c' })).toEqual([c.id, a.id])
    expect(await ids({ status: 'TASK_STATE_COMPLETED' })).toEqual([b.id, a.id])
    expect(await ids({ status: 'TASK_STATE_REJECTED' })).toEqual([])
    expect(await ids({ statusTimestampAfter: '2000-01-01T00:00:00Z' })).toHaveLength(3)
    expect(await ids({ statusTimestampAfter: '2999-01-01T00:00:00Z' })).toEqual([])
    expect((await client.list({ contextId: b.contextId, includeArtifacts: true })).tasks).toEqual([
      b,
    ])
    await expect(client.list({ pageSize: 101 })).rejects.toThrow(/1 to 100/)
  })

  it.runIf(onSharedStore)('are served by any gateway of a cluster', async () => {
    const { client, agent, gateway } = await startBridged((attempt) => attempt.begin().ask())
    const { id } = await client.send()
    const config = { bridges: ['a2a'], agents: { worker: agent.config } }
    const other = await connect((await startGateway(config, gateway.folder)).url)
    expect((await other.list()).tasks).toMatchObject([{ id }])
    await other.send({ taskId: id, returnImmediately: true })
    const events = other.subscribe(id)
    await events.next()
    agent.attempts[0]!.emit('delta', { text: 'a' })
    expect(outline([(await events.next()).value])).toEqual(['text = "a"'])
    await other.cancel(id)
    expect((await client.get(id)).status.state).toBe('TASK_STATE_CANCELED')
  })

  it('are still there after a restart', async () => {
    const agent = await rawAgent(echo)
    const config = { bridges: ['a2a'], agents: { worker: { ...agent.config, max_concurrent: 1 } } }
    const before = await startGateway(config)
    const old = await connect(before.url)
    const done = await old.send({ messageId: 'm' })
    agent.script = hold
    await old.send(held)
    await agent.attempt(1)
    const waiting = await old.send(held)
    await before.instance.close()

    const client = await connect((await startGateway(config, before.folder)).url)
    expect(await client.get(done.id)).toEqual(done)
    expect(await client.send({ messageId: 'm' })).toEqual(done)
    expect((await client.list()).totalSize).toBe(3)
    const events = client.subscribe(waiting.id)
    await events.next()
    await client.cancel(waiting.id)
    expect(outline(await all(events)).at(-1)).toBe('CANCELED')
  })
})
