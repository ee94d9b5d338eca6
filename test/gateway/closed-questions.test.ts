/** Questions that close with no answer, and those that show on the runs above the one that asks. */
import { expect, it } from 'vitest'
import { caller } from '../support/caller.js'
import { startPair } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { hold } from '../support/raw-agent.js'

it.each([
  [
    'timeout',
    (attempt: any) =>
      attempt.emit('input_required', { question_id: 'q1', question: '?', timeout_ms: 50 }),
  ],
  [
    'withdrawn',
    (attempt: any) => attempt.ask().emit('paperclip_question_closed', { question_id: 'q1' }),
  ],
])('closes a question as %s, tells the agent, and starts the clock again', async (reason, ask) => {
  const { agent, gateway } = await startPair((attempt) => ask(attempt.begin()))
  const { events, code } = await gateway.run({ meta: { timeout_ms: 2_000 } })
  expect(names(events)).toEqual([
    'started',
    'input_required',
    'paperclip_question_closed',
    'failed',
  ])
  expect([events[2].payload, code]).toEqual([{ question_id: 'q1', reason }, 'timeout'])
  expect(agent.notices).toMatchObject([
    { type: 'question_closed', payload: { question_id: 'q1', reason } },
  ])
})

async function family() {
  const { agent, gateway } = await startPair(hold, { worker: { may_call: ['worker'] } })
  const top = await gateway.start()
  async function childOf(index: number) {
    const at = agent.attempts.length
    const id = await caller(gateway.url, agent.attempts[index]!.request.context.scope_token).start()
    return Object.assign(await agent.attempt(at), { id })
  }
  await agent.attempt(0)
  const stream = await gateway.watch(`/runs/${top}/events`)
  const shown = () =>
    stream.events.slice(1).map(({ event, payload }: any) => `${event} ${payload.question_id}`)
  return { agent, gateway, top, childOf, shown }
}

it("shows a grandchild's question on the top run, where it can be answered", async () => {
  const { agent, gateway, top, childOf, shown } = await family()
  await childOf(0)
  const asker = (await childOf(1)).ask('q1', { type: 'boolean' })
  const id = `${asker.id}:q1`
  await expect.poll(shown).toEqual([`input_required ${id}`])
  expect((await gateway.answer(top, 'no', id)).code).toBe('invalid_payload')
  expect((await gateway.answer(top, true, id)).body.status).toBe('running')
  await expect.poll(shown).toEqual([`input_required ${id}`, `answered ${id}`])
  await expect
    .poll(() => agent.answers)
    .toMatchObject([{ paperclip_id: asker.id, question_id: 'q1', value: true }])
})

it("shows one question at a time: the run's own, and then its children's in turn", async () => {
  const { agent, gateway, top, childOf, shown } = await family()
  const [first, second] = [await childOf(0), await childOf(0)]
  first.ask()
  await expect.poll(shown).toHaveLength(1)
  second.ask()
  await gateway.reaches(second.id, { status: 'input_required' })
  agent.attempts[0]!.ask('own')
  await expect.poll(shown).toHaveLength(3)
  await gateway.answer(top, 1, 'own')
  await expect.poll(shown).toHaveLength(5)
  await gateway.cancel(first.id)
  await expect
    .poll(shown)
    .toEqual([
      `input_required ${first.id}:q1`,
      `paperclip_question_closed ${first.id}:q1`,
      'input_required own',
      'answered own',
      `input_required ${first.id}:q1`,
      `paperclip_question_closed ${first.id}:q1`,
      `input_required ${second.id}:q1`,
    ])
})

it('takes no answer for a run that is not below the one named', async () => {
  const { agent, gateway, top } = await family()
  const other = await gateway.start()
  ;(await agent.attempt(1)).ask()
  await gateway.reaches(other, { status: 'input_required' })
  expect((await gateway.answer(top, true, `${other}:q1`)).code).toBe('conflict')
})
