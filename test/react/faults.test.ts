import { describe, expect, it } from 'vitest'
import { chromium } from '../support/browser.js'
import { openApp, REACTS } from './rig.js'

describe.skipIf(!chromium).each(REACTS)('under React %i', (react) => {
  it('StrictMode starts one run, and shows its text once', async () => {
    const { page, agent, gateway, reaches, problems } = await openApp(react)
    await page.evaluate(() =>
      app.show({ hook: () => app.useAgent('worker', 'work', { hold: true }) }),
    )
    const attempt = await agent.attempt()
    attempt.emit('delta', { text: 'one ' }).emit('delta', { text: 'two' }).complete()
    await reaches({ status: 'completed', text: 'one two' })
    expect(await page.textContent('output')).toBe('one two')
    expect(await gateway.list()).toHaveLength(1)
    expect([agent.cancels, problems]).toEqual([[], []])
  })

  it('twenty components that watch one run open one stream, and close it', async () => {
    const { page, agent, gateway, requests } = await openApp(react)
    const id = await gateway.start({ input: { hold: true } })
    await page.evaluate((id) => {
      const uses = Array.from({ length: 20 }, (_, n) => [`hook${n}`, () => app.useRun(id)])
      app.show(Object.fromEntries(uses))
    }, id)
    ;(await agent.attempt()).emit('delta', { text: 'Hi' })
    await expect.poll(() => page.locator('output').allTextContents()).toEqual(Array(20).fill('Hi'))
    expect(requests).toHaveLength(1)

    await Promise.all([page.waitForEvent('requestfailed'), page.evaluate(() => app.show({}))])
    expect(await gateway.snapshot(id)).toMatchObject({ status: 'running' })
  })

  it('slow run A does not overwrite quick run B, even if its cancel is late', async () => {
    const { page, agent, gateway, showAgent, click, reaches, read, frames, problems } =
      await openApp(react)
    await showAgent()
    await page.evaluate(() => void (app.a = app.latest.hook.execute({ hold: true })))
    await reaches({ status: 'running' })
    const a = await agent.attempt()
    await page.route('**/api/paperclip', async (route) => {
      if (route.request().postDataJSON().type !== 'cancel') await route.continue()
    })
    await click('execute', { name: 'B' })
    await reaches({ status: 'completed', data: { name: 'B' } })

    a.emit('delta', { text: 'A' }).complete({ name: 'A' })
    await gateway.journal(a.request.paperclip_id)
    await page.evaluate(() => app.a.catch(() => {}))
    await frames()
    expect(await read()).toMatchObject({ data: { name: 'B' }, state: { text: '' } })
    expect(problems).toEqual([])
  })

  it('a stopped run is no error, and the next run works', async () => {
    const { agent, showAgent, click, reaches, read, history, problems } = await openApp(react)
    await showAgent()
    await click('execute', { hold: true })
    ;(await agent.attempt()).emit('delta', { text: 'So far' })
    await reaches({ text: 'So far' })
    await click('cancel')
    await reaches({ status: 'cancelled', text: 'So far' })
    const stopped = await read()
    expect([stopped.loading, stopped.error ?? null]).toEqual([false, null])
    await expect.poll(() => agent.cancels).toHaveLength(1)

    await click('execute', { hold: true })
    ;(await agent.attempt(1)).complete({ again: true })
    await reaches({ status: 'completed', text: '', data: { again: true } })
    expect(await history()).not.toContain('failed')
    expect(problems).toEqual([])
  })

  it('Stop and the same input in one moment make a new run', async () => {
    const { page, agent, gateway, showAgent, click, reaches } = await openApp(react)
    await showAgent()
    await click('execute', { hold: true })
    await reaches({ status: 'running' })
    await page.evaluate(() => {
      app.latest.hook.cancel()
      app.latest.hook.execute({ hold: true })
    })
    ;(await agent.attempt(1)).complete({ again: true })
    await reaches({ status: 'completed', data: { again: true } })
    await gateway.reaches(agent.attempts[0]!.request.paperclip_id, { status: 'cancelled' })
  })

  it('a tab that is hidden, frozen and shown again sends nothing twice', async () => {
    const { page, agent, freeze, reaches, requests, frames, problems } = await openApp(react)
    await page.evaluate(() =>
      app.show({ hook: () => app.useAgent('worker', 'work', { hold: true }) }),
    )
    const attempt = await agent.attempt()
    attempt.emit('delta', { text: 'before, ' })
    await reaches({ text: 'before, ' })
    // Playwright keeps every page visible, so the browser's own events are sent by hand.
    const turn = (visibilityState: string) =>
      page.evaluate((value) => {
        Object.defineProperty(document, 'visibilityState', { value, configurable: true })
        document.dispatchEvent(new Event('visibilitychange', { bubbles: true }))
        dispatchEvent(new Event(value === 'hidden' ? 'blur' : 'focus'))
      }, visibilityState)

    await turn('hidden')
    const thaw = await freeze()
    attempt.emit('delta', { text: 'after' }).complete()
    await thaw()
    await turn('visible')
    await reaches({ status: 'completed', text: 'before, after' })
    await turn('hidden')
    await turn('visible')
    await frames()
    expect(requests.filter((line) => line.startsWith('POST'))).toHaveLength(1)
    expect(problems).toEqual([])
  })

  it('ten live runs in a tab all stream, and each can be stopped', async () => {
    const { page, click, reaches, problems } = await openApp(react, (attempt) =>
      attempt.begin().emit('delta', { text: attempt.request.input.name }),
    )
    const names = [...'abcdefghij']
    await page.evaluate((names) => {
      const uses = names.map((name) => [name, () => app.useAgent('worker', 'work', { name })])
      app.show(Object.fromEntries(uses))
    }, names)
    await expect.poll(() => page.locator('output').allTextContents()).toEqual(names)
    for (const name of names) {
      await click('cancel', undefined, name)
      await reaches({ status: 'cancelled' }, name)
    }
    expect(problems).toEqual([])
  })
})
