/** Who sees and answers a question, and who reads a run's steps. */
import { describe, expect, it, onTestFinished } from 'vitest'
import { createClient, type PaperclipError } from '../../src/client/index.js'
import type { QuestionPage } from '../../src/protocol/index.js'
import { caller } from '../support/caller.js'
import { durablePair, step } from '../support/durable-agent.js'
import { startPair, type Setup } from '../support/gateway.js'
import { hold, rawAgent } from '../support/raw-agent.js'
import { inSeconds, jwt, sign } from './rig.js'

const LIVE = { accept: 'text/event-stream' }
const TOKENS = {
  ada: await sign(),
  bob: await sign({ sub: 'bob', scope: 'other' }),
  sue: await sign({ sub: 'sue', scope: 'refunds' }),
  root: await sign({ sub: 'root', scope: 'paperclip:admin' }),
}
const usersAt = (url: string) => ({
  ada: caller(url, TOKENS.ada),
  bob: caller(url, TOKENS.bob),
  sue: caller(url, TOKENS.sue),
  root: caller(url, TOKENS.root),
})
type User = ReturnType<typeof caller>

const texts = (page: QuestionPage) => page.questions.map(({ question }) => question)
const listed = async (user: User) => texts((await user.get('/questions')).body)

/** The pages that a live list has been sent so far. */
async function watching(user: User, query = '') {
  const stream = await user.watch(`/questions?${query}`, LIVE)
  onTestFinished(stream.close)
  const pages = () => stream.messages.map(({ envelope }) => texts(envelope.payload))
  const shows = (...questions: string[]) => expect.poll(() => pages().at(-1)).toEqual(questions)
  return { pages, shows, stream }
}

async function startScene(setup: Setup = { auth: { jwt } }) {
  const { agent, gateway } = await startPair(hold, setup)
  async function ask(user: User, question: string, fields: object = {}) {
    const index = agent.attempts.length
    const id = await user.start({ input: { card: '4242' } })
    const attempt = await agent.attempt(index)
    attempt.emit('input_required', { question_id: 'q1', question, ...fields })
    await user.reaches(id, { status: 'input_required' })
    // Questions of one millisecond have no set order.
    const now = Date.now()
    await expect.poll(Date.now, { interval: 1 }).toBeGreaterThan(now)
    return { id, attempt }
  }
  return { agent, gateway, ask, ...usersAt(gateway.url) }
}

describe('the list', () => {
  it('has what each user may answer, and no more', async () => {
    const { ask, ada, bob, sue, root } = await startScene()
    await ask(ada, 'own')
    await ask(ada, 'for ada', { scope: 'refunds' })
    await ask(sue, 'for sue', { scope: 'refunds' })
    await ask(root, 'for root', { scope: 'refunds' })
    expect(await listed(ada)).toEqual(['own'])
    expect(await listed(bob)).toEqual([])
    expect(await listed(sue)).toEqual(['for ada', 'for root'])
    expect(await listed(root)).toEqual(['own', 'for ada', 'for sue'])
    expect(texts((await sue.get('/questions?limit=2')).body)).toEqual(['for ada', 'for root'])
  })

  it('gives a supervisor the question and nothing else of the run', async () => {
    const { agent, gateway, ask, ada, bob, sue, root } = await startScene()
    const fields = { scope: 'refunds', schema: { type: 'boolean' }, timeout_ms: 60_000 }
    const { id } = await ask(ada, 'Refund?', fields)
    const client = createClient({ url: gateway.url, token: TOKENS.sue })
    const named = { paperclip_id: id, question_id: 'q1' }
    expect(await client.questions()).toEqual({
      questions: [{ ...named, ...fields, question: 'Refund?', asked_at: expect.any(String) }],
      next_cursor: null,
    })
    for (const path of ['', '/events', '/steps'])
      expect((await sue.get(`/runs/${id}${path}`)).code).toBe('unknown_run')
    expect((await ada.answer(id, true)).code).toBe('forbidden')
    expect((await bob.answer(id, true)).code).toBe('unknown_run')
    expect(await client.answer(id, 'q1', true)).toEqual(named)
    await expect.poll(() => agent.answers).toMatchObject([{ value: true, user_id: 'sue' }])
    expect(await listed(sue)).toEqual([])

    const own = await ask(root, 'Refund?', fields)
    expect((await root.answer(own.id, true)).code).toBe('forbidden')
  })

  it("has a supervisor's questions for `local`, with auth off", async () => {
    const { gateway, ask } = await startScene({})
    const live = await watching(gateway)
    const { id } = await ask(gateway, 'Refund?', { scope: 'refunds' })
    expect(await listed(gateway)).toEqual(['Refund?'])
    await live.shows('Refund?')
    expect((await gateway.answer(id, true)).body.status).toBe('running')
  })

  it("has a child's question once, which a supervisor can also answer on the top run", async () => {
    const child = await rawAgent(hold)
    const { agent, gateway, ada, sue } = await startScene({
      auth: { jwt },
      worker: { may_call: ['child'] },
      agents: { child: child.config },
    })
    const top = await ada.start()
    const parent = caller(gateway.url, (await agent.attempt()).request.context.scope_token)
    const below = await parent.start({ agent_id: 'child' })
    const question = { question_id: 'q1', question: 'Refund?', scope: 'refunds' }
    ;(await child.attempt()).emit('input_required', question)
    await ada.reaches(top, { status: 'input_required' })
    expect((await sue.get('/questions')).body.questions).toMatchObject([
      { ...question, paperclip_id: below },
    ])
    expect([await listed(ada), await listed(parent)]).toEqual([[], []])

    const question_id = `${below}:q1`
    expect((await ada.answer(top, true, question_id)).code).toBe('forbidden')
    expect((await parent.answer(below, true)).code).toBe('forbidden')
    expect((await sue.answer(top, true, question_id)).body).toEqual({
      paperclip_id: top,
      question_id,
    })
    await expect.poll(() => child.answers).toMatchObject([{ question_id: 'q1', user_id: 'sue' }])
  })

  it.each([
    ['count', 1, 'limit=2'],
    ['size', 600_000, 'limit=50'],
  ])('is paged by %s', async (_, length, query) => {
    const { ask, ada } = await startScene()
    for (const letter of 'abcde') await ask(ada, letter.repeat(length))
    const pages: string[] = []
    for (let cursor = ''; cursor !== null;) {
      const { body } = await ada.get(`/questions?${query}&cursor=${cursor}`)
      pages.push(texts(body).reduce((letters, text) => letters + text[0], ''))
      cursor = body.next_cursor
    }
    expect(pages).toEqual(['ab', 'cd', 'e'])
  })

  it.each(['scope=refunds', 'limit=0', 'cursor=nonsense'])('refuses %s', async (query) => {
    const { ada } = await startScene()
    for (const headers of [{}, LIVE]) {
      const { code, metadata } = await ada.get(`/questions?${query}`, headers)
      expect(code).toBe('invalid_request')
      expect(metadata.error).toContain(query.split('=')[0])
    }
  })
})

describe('the live list', () => {
  it('loses a question however it ends, and says nothing to anyone else', async () => {
    const { ask, ada, bob, sue } = await startScene({ auth: { jwt }, work: { idempotent: true } })
    const [own, stranger, live] = [await watching(ada), await watching(bob), await watching(sue)]
    const endings: Record<string, (run: Awaited<ReturnType<typeof ask>>) => unknown> = {
      answered: ({ id }) => sue.answer(id, true),
      withdrawn: ({ attempt }) => attempt.complete(),
      cancelled: ({ id }) => ada.cancel(id),
      deleted: ({ id }) => ada.delete(`/runs/${id}`),
      retried: ({ attempt }) => attempt.cut(),
    }
    for (const [name, end] of Object.entries(endings)) {
      const run = await ask(ada, name, { scope: 'refunds' })
      await live.shows(name)
      await end(run)
      await live.shows()
    }
    expect([own.pages(), stranger.pages()]).toEqual([[[]], [[]]])
  })

  it('moves later questions up into its page, and says when no more wait', async () => {
    const { ask, ada } = await startScene()
    const first = await ask(ada, 'a')
    const live = await watching(ada, 'limit=2')
    await ask(ada, 'b')
    await ask(ada, 'c')
    await live.shows('a', 'b')
    await ada.answer(first.id, true)
    await live.shows('b', 'c')
    const cursor = () => live.stream.messages.at(-1)!.envelope.payload.next_cursor
    const last = await ask(ada, 'd')
    await expect.poll(cursor).not.toBeNull()
    await ada.answer(last.id, true)
    await expect.poll(cursor).toBeNull()
  })

  it('keeps a durable question while it is restated, until it is withdrawn', async () => {
    const { gateway, next } = await durablePair()
    const live = await watching(gateway)
    await live.shows()
    await gateway.start()
    const asked = { question_id: 'q1', question: 'Go?' }
    const first = (await next(0)).emit('input_required', asked)
    await live.shows('Go?')
    first.cut()
    const second = await next(1)
    second.emit('input_required', asked).emit('paperclip_question_closed', { question_id: 'q1' })
    await live.shows()
    expect(live.pages()).toEqual([[], ['Go?'], []])
  })

  it('ends with its token, and the client goes on with the next', async () => {
    const { gateway, ask, ada } = await startScene()
    let issued = 0
    const token = () => sign({ exp: inSeconds(issued++ ? 3600 : 3) })
    const pages: string[][] = []
    const errors: PaperclipError[] = []
    const stop = createClient({ url: gateway.url, token }).watchQuestions(
      {},
      (page) => pages.push(texts(page)),
      (error) => errors.push(error),
    )
    onTestFinished(stop)
    await expect.poll(() => pages).toEqual([[], []])
    await ask(ada, 'a')
    await expect.poll(() => pages.at(-1)).toEqual(['a'])
    expect([issued, errors]).toEqual([2, []])
  })
})

describe('the steps of a run', () => {
  it('are for an admin alone, a page at a time, with only those that ended', async () => {
    const { gateway, next } = await durablePair({ auth: { jwt } })
    const { ada, bob, root } = usersAt(gateway.url)
    const id = await ada.start()
    const attempt = await next(0)
    step(attempt, 'load', { status: 'started' })
    step(attempt, 'load', { result: { total: 5 }, duration_ms: 7, marks: ['abcd'] })
    attempt.emit('paperclip_step', { kind: 'checkpoint', marks: ['efgh'] })
    step(attempt, 'pay', { status: 'failed', error: { message: 'No.' } })
    for (const name of 'abc') step(attempt, name, { result: name.repeat(600_000) })
    attempt.complete()
    await ada.journal(id)

    const path = `/runs/${id}/steps`
    const first = (await root.get(`${path}?limit=2`)).body
    expect(first.steps).toEqual([
      { name: 'load', kind: 'step', status: 'completed', result: { total: 5 }, duration_ms: 7 },
      { name: 'pay', kind: 'step', status: 'failed', error: { message: 'No.' } },
    ])
    const second = (await root.get(`${path}?cursor=${first.next_cursor}`)).body
    expect(second.steps).toMatchObject([{ name: 'a' }, { name: 'b' }])
    const last = (await root.get(`${path}?cursor=${second.next_cursor}`)).body
    expect(last).toMatchObject({ steps: [{ name: 'c' }], next_cursor: null })

    expect((await ada.get(path)).code).toBe('forbidden')
    expect((await bob.get(path)).code).toBe('unknown_run')
    for (const query of ['name=load', 'cursor=x'])
      expect((await root.get(`${path}?${query}`)).code).toBe('invalid_request')
  })
})
