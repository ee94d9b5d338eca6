import { decodeJwt } from 'jose'
import { describe, expect, it } from 'vitest'
import { newId } from '../support/caller.js'
import { skippableClock } from '../support/clock.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startPair, type Setup } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { hold, holdAndResume, rawAgent, resumableContract } from '../support/raw-agent.js'

const yesOrNo = { type: 'boolean' }

async function asked(setup?: Setup, fields?: object) {
  const { agent, gateway } = await startPair(hold, setup)
  const id = await gateway.start(fields)
  const attempt = (await agent.attempt()).ask('q1', yesOrNo)
  await gateway.reaches(id, { status: 'input_required' })
  return { agent, gateway, id, attempt }
}

describe('a question', () => {
  it('is shown to a reader that comes late, and its answer reaches the agent', async () => {
    const { agent, gateway, id, attempt } = await asked()
    const reloaded = await gateway.watch(`/runs/${id}/events`)
    expect((await reloaded.until('input_required')).payload).toEqual({
      question_id: 'q1',
      question: 'Go ahead?',
      schema: yesOrNo,
    })
    expect(await gateway.list('status=input_required')).toEqual([id])

    expect(await gateway.answer(id, false)).toMatchObject({
      status: 200,
      body: { paperclip_id: id, status: 'running' },
    })
    const answer = { question_id: 'q1', value: false, user_id: 'local' }
    await expect
      .poll(() => agent.answers)
      .toEqual([{ ...answer, paperclip_id: id, attempt: 1, scope_token: expect.any(String) }])
    expect(decodeJwt(agent.answers[0].scope_token)).toMatchObject({ paperclip_id: id, attempt: 1 })
    attempt.complete()
    const events = await gateway.journal(id)
    expect(names(events)).toEqual(['started', 'input_required', 'answered', 'completed'])
    expect(events[2].payload).toEqual(answer)
  })

  it('stays open after an answer that breaks its schema', async () => {
    const { agent, gateway, id } = await asked()
    expect(await gateway.answer(id, 'true')).toMatchObject({ status: 400, code: 'invalid_payload' })
    expect((await gateway.answer(id, true)).status).toBe(200)
    await expect.poll(() => agent.answers).toMatchObject([{ value: true }])
  })

  it('takes one of two different answers, and a repeat of that one', async () => {
    const { agent, gateway, id, attempt } = await asked()
    const replies = await Promise.all([gateway.answer(id, true), gateway.answer(id, false)])
    expect(replies.map(({ status }) => status).sort()).toEqual([200, 409])
    const value = replies[0].status === 200
    expect((await gateway.answer(id, value)).status).toBe(200)
    expect((await gateway.answer(id, !value)).code).toBe('conflict')
    await expect.poll(() => agent.answers).toMatchObject([{ value }])
    attempt.complete()
    expect((await gateway.journal(id)).filter(({ event }) => event === 'answered')).toMatchObject([
      { payload: { value } },
    ])
  })

  it('may be followed by another, which a late answer to the first leaves open', async () => {
    const { agent, gateway, id, attempt } = await asked()
    await gateway.answer(id, true)
    await expect.poll(() => agent.answers).toHaveLength(1)
    attempt.ask('q2')
    await gateway.reaches(id, { status: 'input_required' })
    expect((await gateway.answer(id, false)).code).toBe('conflict')
    expect((await gateway.answer(id, true)).body.status).toBe('input_required')
    expect((await gateway.answer(id, null, 'q2')).body.status).toBe('running')
    await expect.poll(() => agent.answers.map(({ value }) => value)).toEqual([true, null])
  })

  it('cannot be answered unless it is open', async () => {
    const { agent, gateway, id } = await asked()
    expect(await gateway.answer(id, true, 'q2')).toMatchObject({ status: 409, code: 'conflict' })
    expect((await gateway.answer(newId(), true)).code).toBe('unknown_run')
    await gateway.cancel(id)
    expect((await gateway.answer(id, true)).code).toBe('conflict')
    expect(agent.answers).toEqual([])
  })

  it('never accepts an answer that a cancel beat to it', async () => {
    const { agent, gateway } = await startPair((attempt) => attempt.begin().ask())
    for (let round = 0; round < 10; round++) {
      const id = await gateway.start()
      await gateway.reaches(id, { status: 'input_required' })
      const [, { status }] = await Promise.all([gateway.cancel(id), gateway.answer(id, true)])
      const expected = names(await gateway.journal(id)).includes('answered') ? 200 : 409
      expect([status, (await gateway.answer(id, true)).status]).toEqual([expected, expected])
    }
    expect(agent.attempts).toHaveLength(10)
  })

  it('dies with its attempt', async () => {
    const { agent, gateway, id, attempt } = await asked({ work: { idempotent: true } })
    attempt.cut()
    const second = await agent.attempt(1)
    expect((await gateway.answer(id, true)).code).toBe('conflict')
    second.ask()
    await gateway.reaches(id, { status: 'input_required' })
    await gateway.answer(id, 'new')
    await expect.poll(() => agent.answers).toMatchObject([{ attempt: 2, value: 'new' }])
  })

  it.each([
    ['while another is open', false, 'q2', undefined],
    ['under an id that was used', true, 'q1', undefined],
    ['with a schema that is none', true, 'q2', { type: 'maybe' }],
  ])('asked %s is invalid_execution_flow', async (_, answered, questionId, schema) => {
    const { gateway, id, attempt } = await asked()
    if (answered) await gateway.answer(id, true)
    attempt.ask(questionId, schema)
    expect((await gateway.journal(id)).at(-1).payload.code).toBe('invalid_execution_flow')
  })

  it('has its answer repeated while the agent replies 404', async () => {
    const { agent, gateway, id } = await asked()
    agent.answerStatus = 404
    await gateway.answer(id, true)
    await expect.poll(() => agent.answers.length).toBeGreaterThan(2)
  })

  it('keeps its slot and stops the clock, which then runs for what was left', async () => {
    const clock = skippableClock()
    const { agent, gateway, id } = await asked(
      { worker: { max_concurrent: 1, timeout_ms: 900_000 } },
      { meta: { timeout_ms: 100_000 } },
    )
    await gateway.start()
    await clock.skip(250_000)
    expect((await gateway.answer(id, true)).body.status).toBe('running')
    await clock.skip(80_000)
    expect((await gateway.snapshot(id)).status).toBe('running')
    expect(agent.attempts).toHaveLength(1)
    await clock.skip(20_000)
    await gateway.reaches(id, { response: { metadata: { code: 'timeout' } } })
  })

  it('fails as timeout past answer_timeout_ms, with no retry', async () => {
    const setup = { work: { idempotent: true }, paperclip: { answer_timeout_ms: 50 } }
    const { agent, gateway } = await startPair((attempt) => attempt.begin().ask(), setup)
    const { id, status, code, events } = await gateway.run()
    expect([status, code]).toEqual([504, 'timeout'])
    expect(names(events)).toEqual(['started', 'input_required', 'failed'])
    await expect.poll(() => agent.cancels).toMatchObject([{ paperclip_id: id }])
  })
})

describe('after SIGKILL', () => {
  async function askedOfProcess() {
    const agent = await rawAgent(holdAndResume, resumableContract())
    const gateway = await spawnGateway({
      agents: { worker: agent.config },
      paperclip: { answer_timeout_ms: 600_000 },
    })
    const id = await gateway.start()
    const attempt = (await agent.attempt()).ask('q1', yesOrNo)
    await gateway.reaches(id, { status: 'input_required' })
    return { agent, gateway, id, attempt }
  }

  it('a question is still open, with its schema, and the clock has stood still', async () => {
    const { agent, gateway, id } = await askedOfProcess()
    await gateway.stop('SIGKILL')
    await skippableClock().skip(50_000)
    const next = await gateway.successor()
    expect((await next.answer(id, 1)).code).toBe('invalid_payload')
    expect((await next.answer(id, true)).body.status).toBe('running')
    await expect.poll(() => agent.answers).toMatchObject([{ value: true }])
    ;(await agent.attempt(1)).complete()
    expect(names(await next.journal(id))).toEqual([
      'started',
      'input_required',
      'answered',
      'completed',
    ])
  })

  it('an answer that the agent has not had is delivered, and still stands', async () => {
    const { agent, gateway, id } = await askedOfProcess()
    agent.answerStatus = 404
    await gateway.answer(id, true)
    await gateway.stop('SIGKILL')
    const next = await gateway.successor()
    const before = agent.answers.length
    await expect.poll(() => agent.answers[before + 1]).toMatchObject({ value: true })
    expect((await next.answer(id, false)).code).toBe('conflict')
    expect((await next.snapshot(id)).last_seq).toBe(3)
  })

  it('an id that was used is still refused', async () => {
    const { agent, gateway, id, attempt } = await askedOfProcess()
    await gateway.answer(id, true)
    attempt.ask('q2')
    await gateway.reaches(id, { status: 'input_required' })
    await gateway.answer(id, true, 'q2')
    const next = await gateway.crashAndRestart()
    ;(await agent.attempt(1)).ask('q1')
    await next.reaches(id, { last_seq: 6 })
    expect((await next.snapshot(id)).response?.metadata.code).toBe('invalid_execution_flow')
  })

  it('answer_timeout_ms still counts from the asking', async () => {
    const { gateway, id } = await askedOfProcess()
    await gateway.stop('SIGKILL')
    await skippableClock().skip(600_000)
    const { payload } = (await (await gateway.successor()).journal(id)).at(-1)
    expect(payload).toMatchObject({
      code: 'timeout',
      error: expect.stringContaining('Nobody answered'),
    })
  })
})
