import { describe, expect, it } from 'vitest'
import { chromium } from '../support/browser.js'
import type { Script } from '../support/raw-agent.js'
import { openApp, REACTS } from './rig.js'

const ask: Script = (attempt) =>
  attempt.begin().emit('input_required', { question_id: 'q1', ...attempt.request.input })

describe.skipIf(!chromium).each(REACTS)('useQuestions under React %i', (react) => {
  it('keeps a list live, answers, grows, and rides out a restart', async () => {
    const { page, agent, gateway, read, click, requests, restart } = await openApp(react, ask)
    const shows = (questions: string[], more: boolean) =>
      expect.poll(read).toMatchObject({
        questions: questions.map((question) => ({ question })),
        more,
        loading: false,
      })
    await page.evaluate(() => app.show({ hook: () => app.useQuestions({ limit: 1 }) }))
    await shows([], false)
    const opened = requests.length
    await gateway.start({ input: { question: 'a' } })
    await shows(['a'], false)
    await gateway.start({ input: { question: 'b' } })
    await shows(['a'], true)
    expect(requests).toHaveLength(opened)

    await click('loadMore')
    await shows(['a', 'b'], false)
    await page.evaluate(() => app.latest.hook.answer(app.latest.hook.questions[0], true))
    await shows(['b'], false)
    await expect.poll(() => agent.answers).toMatchObject([{ value: true }])

    await restart((next) => next.start({ input: { question: 'c' } }))
    await shows(['c'], false)
  })

  it('says why it has stopped', async () => {
    const { page, read } = await openApp(react, ask)
    await page.evaluate(() => app.show({ hook: () => app.useQuestions({ limit: 0 }) }))
    await expect
      .poll(read)
      .toMatchObject({ loading: false, error: expect.stringContaining('limit') })
  })
})
