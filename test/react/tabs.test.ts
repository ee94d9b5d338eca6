import { describe, expect, it } from 'vitest'
import { chromium } from '../support/browser.js'
import type { Script } from '../support/raw-agent.js'
import { openApp, REACTS } from './rig.js'
import { auth, tokenFor } from './users.js'

const sayName: Script = (attempt) =>
  attempt.begin().emit('delta', { text: attempt.request.input.name })

/** Tabs of two users in turn, each with a live run and a feed: two streams a tab. */
async function openTabs(count: number, react: (typeof REACTS)[number] = 19) {
  const rig = await openApp(react, sayName, { auth })
  const tabs = []
  for (let index = 0; index < count; index++) {
    // With every connection taken, this page would never load.
    const tab = await rig.openTab()
    const name = `${index % 2 ? 'ada' : 'bob'}${index}`
    await tab.page.evaluate(
      (token) => {
        const hook = () => app.usePaperclipAgent('worker', 'work')
        app.show({ hook, feed: () => app.useRunFeed() }, { client: app.createClient({ token }) })
      },
      await tokenFor(name.slice(0, 3)),
    )
    await tab.click('execute', { name })
    await tab.reaches({ text: name })
    tabs.push({ ...tab, name, attempt: await rig.agent.attempt(index) })
  }
  return { ...rig, tabs }
}

describe.skipIf(!chromium)("tabs that share a browser's six connections", () => {
  it.each(REACTS)(
    'all stream, stop and start as their own user, under React %i',
    async (react) => {
      const { tabs, problems } = await openTabs(8, react)
      for (const { attempt } of tabs) attempt.emit('delta', { text: '!' })
      for (const { reaches, name } of tabs) await reaches({ text: `${name}!` })

      for (const { click, reaches, name } of tabs) {
        await click('cancel')
        await reaches({ status: 'cancelled' })
        await click('execute', { name: `${name} again` })
        await reaches({ status: 'running', text: `${name} again` })
      }
      for (const { page, name } of tabs) {
        const own = tabs.filter((tab) => tab.name[0] === name[0])
        const texts = () =>
          page.evaluate(() => app.latest.feed.runs.map((run: any) => run.text).sort())
        await expect.poll(texts).toEqual(own.flatMap(({ name }) => [`${name} again`, `${name}!`]))
      }
      expect(problems).toEqual([])
    },
    120_000,
  )

  it('go on when some close and others freeze, and a thawed one catches up', async () => {
    const { tabs, openTab } = await openTabs(8)
    const [closed, survivor, ...frozen] = tabs
    await closed!.page.close()
    const thaws = []
    for (const { freeze } of frozen) thaws.push(await freeze())

    for (const { attempt } of tabs) attempt.emit('delta', { text: '!' })
    await survivor!.reaches({ text: `${survivor!.name}!` })
    await survivor!.click('cancel')
    await survivor!.reaches({ status: 'cancelled' })
    await openTab()

    for (const thaw of thaws) await thaw()
    for (const { reaches, name } of frozen) {
      await reaches({ status: 'running', text: `${name}!` })
    }
  })
})
