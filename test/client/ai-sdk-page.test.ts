import { describe, expect, it } from 'vitest'
import { bundle, openApp } from '../react/rig.js'
import { chromium } from '../support/browser.js'

let source: Promise<string> | undefined

/** A page with `useChat` under StrictMode, whose reply has got as far as "Hel". */
async function streaming() {
  const app = await openApp(19, (attempt) => attempt.begin().emit('delta', { text: 'Hel' }))
  const { page, agent } = app
  const body = await (source ??= bundle(19, { entryPoints: ['test/client/ai-sdk-page.tsx'] }))
  await page.route('**/page.js', (route) => route.fulfill({ body, contentType: 'text/javascript' }))
  await page.reload()
  const press = (name: string) => page.getByRole('button', { name }).click()
  const shows = (...lines: unknown[]) =>
    expect.poll(() => page.locator('p').allTextContents()).toEqual(lines)
  await press('Send')
  await shows('streaming', 'Hi', 'Hel')
  return { ...app, press, shows, attempt: await agent.attempt() }
}

describe.skipIf(!chromium)('useChat in Chromium', () => {
  it('carries on after a reload and after an unmount, as one run', async () => {
    const { page, press, shows, attempt, agent, problems } = await streaming()
    await page.reload()
    attempt.emit('delta', { text: 'lo' })
    await shows('streaming', 'Hi', 'Hello')
    await press('Toggle')
    await shows()
    attempt.emit('delta', { text: '!' }).complete({ text: 'Hello!' })
    await press('Toggle')
    await shows('ready', 'Hi', 'Hello!')
    expect([agent.attempts.length, agent.cancels, problems]).toEqual([1, [], []])
  })

  it('shows a long run that ended while the page was away', async () => {
    const { page, shows, attempt, agent, problems } = await streaming()
    const url = page.url()
    await page.goto('about:blank')
    for (let n = 0; n < 1000; n++) attempt.emit('delta', { text: 'o' })
    attempt.complete()
    await expect.poll(() => attempt.closed).toBe(true)
    await page.goto(url)
    await shows('ready', 'Hi', `Hel${'o'.repeat(1000)}`)
    expect([agent.attempts.length, problems]).toEqual([1, []])
  })

  it('keeps up with a burst of deltas', async () => {
    const { shows, attempt, problems } = await streaming()
    for (let n = 0; n < 1000; n++) attempt.emit('delta', { text: 'o' })
    attempt.complete()
    await shows('ready', 'Hi', `Hel${'o'.repeat(1000)}`)
    expect(problems).toEqual([])
  })

  it('cancels on Stop after a reload', async () => {
    const { page, press, shows, agent } = await streaming()
    await page.reload()
    await shows('streaming', 'Hi', 'Hel')
    expect(agent.cancels).toEqual([])
    await press('Stop')
    await shows('ready', 'Hi', 'Hel')
    await expect.poll(() => agent.cancels).toHaveLength(1)
  })

  it('gives a failure its code and traceback_id', async () => {
    const { shows, attempt } = await streaming()
    attempt.fail({ code: 'no_credit' })
    await shows('error', 'Hi', 'Hel', expect.stringMatching(/^no_credit (?!undefined)\S+$/))
  })
})
