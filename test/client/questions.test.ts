import { describe, expect, it } from 'vitest'
import { createClient, type Client } from '../../src/client/index.js'
import { scriptedClient } from '../../src/testing/index.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startPair } from '../support/gateway.js'
import { contractWith, rawAgent } from '../support/raw-agent.js'

const question = { question_id: 'q1', question: 'Send it?', schema: { type: 'boolean' } }
const asking = () => startPair((attempt) => attempt.begin().emit('input_required', question))

/** The run as a page that has just loaded sees it, once its question shows. */
async function open(client: Client, id: string) {
  const run = client.run(id)
  for await (const { event } of run.events()) if (event === 'input_required') break
  return run
}

describe('with a gateway', () => {
  it('keeps a question for a reload, and lets only one of two tabs answer', async () => {
    const { url } = (await asking()).gateway
    const { id } = await open(...started(createClient({ url })))
    const tabs = await Promise.all([1, 2].map(() => open(createClient({ url }), id)))
    for (const tab of tabs) expect(tab.state).toMatchObject({ status: 'input_required', question })

    await expect(tabs[0]!.answer('yes')).rejects.toMatchObject({ code: 'invalid_payload' })
    await expect(tabs[0]!.answer(undefined)).rejects.toThrow('undefined')
    const outcomes = await Promise.allSettled(tabs.map((tab, index) => tab.answer(index === 0)))
    expect(outcomes.filter(({ status }) => status === 'rejected')).toMatchObject([
      { reason: { code: 'conflict' } },
    ])

    const client = createClient({ url })
    const winner = outcomes[0]!.status === 'fulfilled'
    expect(await client.answer(id, 'q1', winner)).toMatchObject({ status: 'running' })
    await client.cancel(id)
    await tabs[1]!.result.catch(() => {})
    expect(tabs[1]!.state.events.filter(({ event }) => event === 'answered')).toMatchObject([
      { payload: { question_id: 'q1', value: winner } },
    ])
    await expect(tabs[1]!.answer(true)).rejects.toMatchObject({ code: 'conflict' })
  })

  it('keeps a question over a killed gateway', async () => {
    const agent = await rawAgent(
      (attempt) => {
        attempt.handshake()
        if (attempt.request.resume_after !== undefined) return
        attempt.emit('started', {}, { seq: 1 }).emit('input_required', question, { seq: 2 })
      },
      { ...contractWith(), resumable: true },
    )
    const config = { agents: { worker: agent.config } }
    const first = await spawnGateway(config)
    const { id } = await open(...started(createClient({ url: first.url, reconnect_timeout_ms: 0 })))
    await first.stop('SIGKILL')

    const { url } = await spawnGateway(config, first.folder)
    const run = await open(createClient({ url }), id)
    expect(run.state).toMatchObject({ status: 'input_required', question })
    await run.answer(true)
    const resumed = await agent.attempt(1)
    resumed.emit('completed', { data: 'sent' }, { seq: 3 }).end()
    expect(await run.result).toMatchObject({ data: 'sent' })
    expect(run.state.events.map(({ event }) => event)).toEqual([
      'started',
      'input_required',
      'answered',
      'completed',
    ])
  })
})

function started(client: Client): [Client, string] {
  return [client, client.start('worker', 'work').id]
}

it('lets a script ask and be answered', async () => {
  const client = scriptedClient({
    worker: { work: async (_input, run) => ({ data: await run.ask('Send it?', question.schema) }) },
  })
  const run = await open(...started(client))
  expect(run.state).toMatchObject({ question: { question: 'Send it?', schema: question.schema } })
  const { question_id } = (run.state as any).question
  await run.answer(false)
  expect(await run.result).toMatchObject({ data: false })
  await client.answer(run.id, question_id, false)
  await expect(client.answer(run.id, question_id, true)).rejects.toMatchObject({ code: 'conflict' })
})
