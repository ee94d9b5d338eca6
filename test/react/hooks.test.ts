import { describe, expect, it } from 'vitest'
import { chromium } from '../support/browser.js'
import { hold } from '../support/raw-agent.js'
import { openApp, REACTS } from './rig.js'

describe.skipIf(!chromium).each(REACTS)('under React %i', (react) => {
  it('the state follows the wire, from idle to completed', async () => {
    const { page, agent, showAgent, reaches, read, click, history, problems } = await openApp(
      react,
      () => {},
    )
    await showAgent()
    expect(await read()).toMatchObject({ loading: false, state: { status: 'idle', events: [] } })
    await page.evaluate(() => void (app.result = app.latest.hook.execute({})))
    const attempt = await agent.attempt()
    expect(await read()).toMatchObject({ loading: true, state: { status: 'handshaking' } })
    attempt.handshake('deferred')
    await reaches({ status: 'queued' })
    attempt.emit('started').emit('progress', { percent: 40 }).emit('delta', { text: 'Hi' })
    await reaches({ status: 'running', attempt: 1, progress: { percent: 40 }, text: 'Hi' })
    attempt.ask()
    await reaches({ status: 'input_required', question: { question: 'Go ahead?' } })
    await click('answer', true)
    await reaches({ status: 'running' })
    attempt.complete({ ok: true })

    expect(await page.evaluate(() => app.result)).toMatchObject({ data: { ok: true } })
    expect(await read()).toMatchObject({ loading: false, data: { ok: true } })
    expect((await history()).join(' ')).toBe(
      'idle handshaking queued running input_required running completed',
    )
    expect(problems).toEqual([])
  })

  it('a failure is shown and rejects, is never unhandled, and can be retried and reset', async () => {
    const { page, agent, click, reaches, read, frames, problems } = await openApp(react, hold)
    await page.evaluate(() => app.show({ hook: () => app.usePaperclipAgent() }))
    for (const method of ['retry', 'answer', 'cancel', 'reset']) await click(method)
    const request = { agent_id: 'worker', action: 'work', input: { n: 1 }, context: { tab: 'a' } }
    await click('execute', request)
    ;(await agent.attempt()).fail()
    await reaches({ status: 'failed', failure: { traceback_id: expect.stringMatching(/^tb-/) } })
    expect(await read()).toMatchObject({ loading: false, error: 'It broke' })

    const retried = page.evaluate(() => app.latest.hook.retry().catch((error: any) => error.code))
    const second = await agent.attempt(1)
    expect(second.request).toMatchObject(request)
    second.fail()
    expect(await retried).toBe('agent_error')
    await click('reset')
    await reaches({ status: 'idle', events: [] })
    await frames()
    expect(problems).toEqual([])
  })

  it('three clicks make one run, and a different input replaces it', async () => {
    const { gateway, showAgent, click, reaches, read, problems } = await openApp(react, hold)
    await showAgent()
    for (const input of [
      { a: 1, b: 2 },
      { b: 2, a: 1 },
      { a: 1, b: 2 },
    ])
      await click('execute', input)
    await reaches({ status: 'running' })
    const first = (await read()).state.paperclip_id
    expect(await gateway.list()).toEqual([first])

    await click('execute', { a: 2 })
    await gateway.reaches(first, { status: 'cancelled' })
    await reaches({ status: 'running' })
    expect(await gateway.list()).toEqual([(await read()).state.paperclip_id, first])
    expect(problems).toEqual([])
  })

  it('no hook shows an old run beside a new input', async () => {
    const { page, reaches, read, problems } = await openApp(react)
    await page.evaluate(() => {
      const hook = ({ n }: any) => app.useAgent('worker', 'work', { n }, { enabled: n > 0 })
      app.show({ hook }, { n: 1 })
    })
    const ids: string[] = []
    for (const n of [2, 0]) {
      await reaches({ status: 'completed' })
      ids.push((await read()).state.paperclip_id)
      await page.evaluate((n) => app.update({ n }), n)
    }
    for (const render of await page.evaluate(() => app.renders.hook)) {
      const { props, paperclip_id, loading, status } = render
      expect([undefined, ids[props.n - 1]]).toContain(paperclip_id)
      expect(loading).toBe(props.n > 0 && status !== 'completed')
    }

    await page.evaluate(() => app.show({ run: ({ id }: any) => app.useRun(id) }))
    for (const id of ids) {
      await page.evaluate((id) => app.update({ id }), id)
      await reaches({ status: 'completed', paperclip_id: id }, 'run')
    }
    for (const { props, paperclip_id } of await page.evaluate(() => app.renders.run)) {
      expect(paperclip_id).toBe(props.id)
    }
    expect(problems).toEqual([])
  })

  it('useAgent runs when its input changes by value, and cancels what it leaves', async () => {
    const { page, agent, gateway, reaches, problems } = await openApp(react, hold)
    const update = (props: object) => page.evaluate((props) => app.update(props), props)
    const cancelled = async (index: number) =>
      gateway.reaches((await agent.attempt(index)).request.paperclip_id, { status: 'cancelled' })
    await page.evaluate(() => {
      const hook = ({ n }: any) => app.useAgent({ action: 'work', payload: { n }, enabled: n > 0 })
      app.show({ hook }, { n: 0 })
    })
    await update({ n: 1 })
    await reaches({ status: 'running' })
    await update({ n: 1 })
    await update({ n: 2 })
    await cancelled(0)
    await reaches({ status: 'running' })
    await update({ n: 0 })
    await cancelled(1)
    await reaches({ status: 'idle' })
    await update({ n: 3 })
    await reaches({ status: 'running' })
    await page.evaluate(() => app.show({}))
    await cancelled(2)
    expect(agent.attempts.map(({ request }) => request.input.n)).toEqual([1, 2, 3])
    expect(problems).toEqual([])
  })

  it('a burst of events costs at most one render a frame', async () => {
    const { page, agent, showAgent, click, reaches } = await openApp(react, hold)
    await showAgent({}, { strict: false })
    await click('execute', {})
    await reaches({ status: 'running' })
    await page.evaluate(() => {
      app.renders.hook = []
      app.frames = 1
      let last = performance.now()
      requestAnimationFrame(function count() {
        // A page that has had no frame for 250 ms renders without one.
        const now = performance.now()
        app.frames += 1 + Math.floor((now - last) / 250)
        last = now
        requestAnimationFrame(count)
      })
    })
    const attempt = await agent.attempt()
    for (let sent = 0; sent < 2000; sent++) {
      attempt.emit('delta', { text: 'x' })
      if (sent % 5 === 0) await new Promise((resolve) => setTimeout(resolve))
    }
    await page.waitForFunction(() => app.latest.hook.state.text.length === 2000)
    const [renders, frames] = await page.evaluate(() => [app.renders.hook.length, app.frames])
    expect(renders).toBeLessThanOrEqual(frames)
  })

  it('the scripted client stands in for a gateway', async () => {
    const { page, click, reaches, read, requests, problems } = await openApp(react)
    await page.evaluate(() => {
      const work = { events: [{ event: 'delta', payload: { text: 'Short.' } }], data: { n: 1 } }
      const hook = () => app.usePaperclipAgent('worker', 'work')
      const client = app.scriptedClient({ worker: { work } })
      app.show({ hook, feed: () => app.useRunFeed() }, { client })
    })
    await click('execute', {})
    await reaches({ status: 'completed', text: 'Short.', data: { n: 1 } })
    await expect.poll(() => read('feed')).toMatchObject({ runs: [{ text: 'Short.' }] })
    expect([requests, problems]).toEqual([[], []])
  })

  it("useRunFeed follows others' runs, across a restart of the gateway too", async () => {
    const { page, agent, gateway, read, restart } = await openApp(react)
    const shows = (...runs: object[]) => expect.poll(() => read()).toMatchObject({ runs })
    await gateway.run({ input: { name: 'ended before' } })
    await gateway.start({ input: { hold: true } })
    const live = (await agent.attempt(1)).emit('delta', { text: 'early' })
    await page.evaluate(() => app.show({ hook: () => app.useRunFeed({ limit: 3 }) }))
    await shows({ status: 'running', text: 'early' })
    live.complete()
    await gateway.run({ input: { n: 1 } })
    await shows({ data: { n: 1 } }, { status: 'completed', text: 'early' })

    const next = await restart((unseen) => unseen.run({ input: { n: 2 } }))
    await shows({ data: { n: 2 } }, { data: { n: 1 } }, { text: 'early' })
    await next.run({ input: { n: 3 } })
    await shows({ data: { n: 3 } }, { data: { n: 2 } }, { data: { n: 1 } })
  })
})
