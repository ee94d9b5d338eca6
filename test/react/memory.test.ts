import { describe, expect, it } from 'vitest'
import { chromium } from '../support/browser.js'
import { hold } from '../support/raw-agent.js'
import { openApp, REACTS } from './rig.js'
import { auth, tokenFor } from './users.js'

describe.skipIf(!chromium).each(REACTS)('under React %i', (react) => {
  it('a cached result lasts until its time is up, or the user changes', async () => {
    const { page, agent, showAgent, reaches } = await openApp(react)
    const runsAfter = async (method: string, input?: object) => {
      await page.evaluate(([method, input]: any) => app.latest.hook[method](input), [method, input])
      return agent.attempts.length
    }
    const signIn = (user: string) => showAgent({ cache_ms: 60_000 }, { user })
    await page.clock.setFixedTime(1e12)
    await signIn('ada')
    expect(await runsAfter('execute', { n: 1 })).toBe(1)
    expect(await runsAfter('execute', { n: 2 })).toBe(2)
    await page.clock.setFixedTime(1e12 + 59_000)
    expect(await runsAfter('execute', { n: 1 })).toBe(2)
    await reaches({ data: { n: 1 } })
    await page.clock.setFixedTime(1e12 + 61_000)
    expect(await runsAfter('execute', { n: 1 })).toBe(3)
    expect(await runsAfter('retry')).toBe(4)

    await signIn('bob')
    await reaches({ status: 'idle' })
    expect(await runsAfter('execute', { n: 1 })).toBe(5)
    // A sign-in page has no hook on it.
    await page.evaluate(() => app.show({}))
    await signIn('cy')
    expect(await runsAfter('execute', { n: 1 })).toBe(6)
  })

  it("the next user sees nothing of the last one's run, in any render", async () => {
    const { page, context, click, reaches, read, history } = await openApp(react, hold, { auth })
    const signIn = async (user: string, id?: string) => {
      await context.addCookies([{ name: 'login', value: await tokenFor(user), url: page.url() }])
      await page.evaluate(
        (props) => {
          app.renders = {}
          const hook = () => app.usePaperclipAgent('worker', 'work', { storage_key: 'draft' })
          app.show({ hook, byId: ({ id }: any) => app.useRun(id) }, props)
        },
        { user, id },
      )
    }
    await signIn('ada')
    await click('execute', {})
    await reaches({ status: 'running' })
    const id = (await read()).state.paperclip_id

    await signIn('bob', id)
    await reaches({ failure: { code: 'unknown_run' } }, 'byId')
    expect(await history('status', 'byId')).toEqual(['handshaking', 'failed'])
    expect(await history()).toEqual(['idle'])
    await signIn('ada')
    await reaches({ status: 'running', paperclip_id: id })
  })

  it('a storage key keeps nothing of a request that was refused', async () => {
    const { page, showAgent, click, reaches } = await openApp(react, hold, { auth })
    await showAgent({ storage_key: 'draft' })
    await click('execute', {})
    await reaches({ failure: { code: 'unauthorized' } })
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0)
  })

  it('a storage key picks a run and its question up after a reload', async () => {
    const { page, agent, showAgent, click, reaches, problems } = await openApp(react, hold)
    const reload = () => page.reload().then(() => showAgent({ storage_key: 'draft' }))
    await reload()
    await click('execute', { n: 1 })
    const attempt = (await agent.attempt()).emit('delta', { text: 'before' }).ask()
    await reload()
    await reaches({ status: 'input_required', text: 'before', question: { question_id: 'q1' } })
    await click('answer', 'yes')
    await expect.poll(() => agent.answers).toMatchObject([{ value: 'yes' }])
    attempt.fail()
    await reload()
    await reaches({ status: 'failed' })
    await click('retry')
    expect((await agent.attempt(1)).request.input).toEqual({ n: 1 })

    await click('reset')
    await reload()
    await reaches({ status: 'idle' })
    expect(agent.attempts).toHaveLength(2)
    expect(problems).toEqual([])
  })

  it('useRun shows a run whole after a reload, answers it and stops it', async () => {
    const { page, agent, gateway, click, reaches, problems } = await openApp(react, hold)
    const id = await gateway.start()
    const attempt = (await agent.attempt()).emit('delta', { text: 'before, ' })
    const attach = () => page.evaluate((id) => app.show({ hook: () => app.useRun(id) }), id)
    await attach()
    await reaches({ status: 'running', text: 'before, ' })
    await page.reload()
    attempt.emit('delta', { text: 'after' }).ask()
    await attach()
    await reaches({ status: 'input_required', text: 'before, after' })
    await click('answer', 'yes')
    await reaches({ status: 'running' })
    await click('cancel')
    await reaches({ status: 'cancelled', text: 'before, after' })
    expect(problems).toEqual([])
  })

  it('useAgent with a storage key goes on after a reload, unless its input differs', async () => {
    const { page, agent, gateway, reaches, history } = await openApp(react, (attempt) =>
      attempt.begin().emit('delta', { text: attempt.request.input.name }),
    )
    const reload = async (name: string) => {
      await page.reload()
      await page.evaluate((name) => {
        app.show({ hook: () => app.useAgent('worker', 'work', { name }, { storage_key: 'k' }) })
      }, name)
      await reaches({ status: 'running', text: name })
    }
    await reload('A')
    await reload('A')
    expect(agent.attempts).toHaveLength(1)
    await reload('B')
    await gateway.reaches(agent.attempts[0]!.request.paperclip_id, { status: 'cancelled' })
    expect(await history('text')).toEqual(['', 'B'])
    expect(await history()).not.toContain('failed')
  })

  it('a stored run that the gateway has erased is forgotten', async () => {
    const { page, gateway, showAgent, click, reaches, history } = await openApp(react)
    await showAgent({ storage_key: 'draft' })
    await click('execute', {})
    await reaches({ status: 'completed' })
    await gateway.delete(`/runs/${(await gateway.list())[0]}`)
    await page.reload()
    await showAgent({ storage_key: 'draft' })
    await expect.poll(() => page.evaluate(() => sessionStorage.length)).toBe(0)
    await reaches({ status: 'idle' })
    expect(await history()).not.toContain('failed')
  })
})
