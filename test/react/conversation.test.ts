import { describe, expect, it } from 'vitest'
import { chromium } from '../support/browser.js'
import { chatWork } from '../support/chat-work.js'
import { openApp, REACTS } from './rig.js'

describe.skipIf(!chromium).each(REACTS)('useConversation under React %i', (react) => {
  it('shows each turn live in a second tab, which can stop it, and says when it is cut off', async () => {
    const first = await openApp(
      react,
      (attempt) => attempt.begin().emit('delta', { text: 'Hel' }),
      {
        work: chatWork,
      },
    )
    const second = await first.openTab()
    for (const { page, read } of [first, second]) {
      await page.evaluate(() =>
        app.show({
          hook: () => app.useConversation('worker', 'work', { id: 'c1' }),
          list: () => app.useConversations(),
        }),
      )
      await expect.poll(read).toMatchObject({ loading: false, turns: [], status: 'idle' })
    }

    await first.click('send', 'Hi')
    const turn = { messages: [{ content: 'Hi' }], parts: [{ text: 'Hel' }] }
    await expect.poll(second.read).toMatchObject({ status: 'running', turns: [turn] })
    await expect.poll(() => second.read('list')).toMatchObject({ conversations: [{ title: 'Hi' }] })
    await second.click('stop')
    await expect.poll(first.read).toMatchObject({ turns: [{ ...turn, status: 'cancelled' }] })

    await first.restart(() => expect.poll(second.read).toMatchObject({ connected: false }))
    await expect.poll(second.read).toMatchObject({ connected: true, turns: [turn] })
  })
})
