import type { Page } from 'playwright-core'
import { describe, expect, it } from 'vitest'
import { held, login, startSecured } from '../auth/rig.js'
import { chromium, seriousViolations } from '../support/browser.js'
import { reply, saidIn, tool, turn } from '../support/conversation.js'
import { startPair } from '../support/gateway.js'
import { serve } from '../support/servers.js'
import { card, hasRows, openConsole, press, shows, signIn, startScene } from './rig.js'

const MARKUP = '<img src=x>'
const desk = { colorScheme: 'light', viewport: { width: 1280, height: 800 } } as const
const phone = { colorScheme: 'dark', viewport: { width: 360, height: 800 } } as const

const visit = (page: Page, name: string) => page.getByRole('link', { name, exact: true }).click()

/** Checks the page at a desk in light, and then as the `phone` again. */
async function isSound(page: Page) {
  for (const { colorScheme, viewport } of [desk, phone]) {
    await page.emulateMedia({ colorScheme })
    await page.setViewportSize(viewport)
    expect(await seriousViolations(page), colorScheme).toEqual([])
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(viewport.width)
  }
  expect(await page.locator('img').count()).toBe(0)
}

describe.skipIf(!chromium)("the console's views", () => {
  it('lists questions as they are asked, and answers one', async () => {
    const { gateway, review } = await startScene()
    const { page, problems } = await openConsole(gateway.url, '#/questions', phone)
    await page.getByText('No open questions').waitFor()
    const id = await review('backup', 'input_required', { ask: true })
    await page.getByLabel('answer').selectOption('Yes')
    await review('backup', 'input_required', { ask: true })
    await expect.poll(() => page.getByRole('link', { name: 'backup / review' }).count()).toBe(2)
    await isSound(page)

    await page.getByRole('button', { name: 'Answer' }).first().click()
    await gateway.reaches(id, { response: { data: { published: true } } })
    await expect.poll(() => page.getByRole('article').count()).toBe(1)
    expect(problems).toEqual([])
  })

  it('lets a supervisor answer a question that needs their scope, and see no more of the run', async () => {
    const pair = await startSecured()
    const ada = await login()
    ;(await held(pair, ada)).attempt.ask()
    const { id, attempt } = await held(pair, ada)
    const question = { question: 'Refund it?', scope: 'refunds', schema: { type: 'boolean' } }
    attempt.emit('input_required', { question_id: 'q1', ...question })
    const { page } = await openConsole(pair.gateway.url, '#/questions', phone)
    await signIn(page, { sub: 'sam', scope: 'refunds' })
    await expect
      .poll(() => page.getByRole('article').allInnerTexts())
      .toEqual([expect.stringMatching(`^Refund it\\?\\s+${id.slice(0, 16)}[^]*needs refunds`)])
    await isSound(page)
    expect(await page.getByRole('article').getByRole('link').count()).toBe(0)

    await page.getByLabel('answer').selectOption('No')
    await press(page, 'Answer')
    await page.getByText('No open questions').waitFor()
    await expect.poll(() => pair.agent.answers).toMatchObject([{ paperclip_id: id, value: false }])
  })

  it("switches between a conversation's versions, turns to older turns, and marks a partial", async () => {
    const { gateway } = await startPair((attempt) =>
      saidIn(attempt) === 'Edited'
        ? attempt.begin().complete({}, { status: 'partial' })
        : reply(attempt),
    )
    for (let n = 1; n <= 21; n++) await gateway.call(turn(`Turn ${n}`))
    await gateway.call(turn('Edited', { follows: null }))
    const { page, problems } = await openConsole(gateway.url, '#/conversation?id=c1')
    const said = () => expect.poll(() => page.locator('.said').allInnerTexts())
    await shows(page, 'Turns').toMatch(/Edited.*Partial/s)
    await visit(page, 'Version 2 of 2: see the next')
    await said().toEqual(Array.from({ length: 20 }, (_, at) => `Turn ${at + 2}`))
    await press(page, 'Older')
    await said().toEqual(['Turn 1'])
    await shows(page, 'Turns').toContain('Completed')
    await visit(page, 'Version 1 of 2: see the next')
    await said().toEqual(['Edited'])
    expect(problems).toEqual([])
  })

  it("shows an admin anyone's conversations and usage, and offers a user only their own", async () => {
    const { gateway } = await startSecured({}, (attempt) => {
      const usage = { input_tokens: 1200, output_tokens: 34, model: MARKUP }
      tool(attempt.begin().emit('paperclip_usage', usage), 't1', 'completed')
      attempt.emit('delta', { text: `re: ${saidIn(attempt)}` }).complete()
    })
    await gateway.call(turn('Hello'), await login({ sub: 'bob' }))
    const { page } = await openConsole(gateway.url, '#/webhooks', phone)

    await signIn(page, { sub: 'ada' })
    await page.getByText('This view is for admins').waitFor()
    const tabs = await page.getByRole('navigation').getByRole('link').allInnerTexts()
    expect(tabs).toEqual(['Runs', 'Questions', 'Conversations', 'Usage', 'Agents', 'API docs'])
    await visit(page, 'Runs')
    await page.getByText('No runs yet').waitFor()
    expect(await page.locator('.chart, [role=alert]').count()).toBe(0)
    await visit(page, 'Conversations')
    await page.getByText('No conversations').waitFor()
    expect(await page.getByLabel('User').count()).toBe(0)

    await press(page, 'Sign out')
    await signIn(page, { sub: 'root', scope: 'paperclip:admin' })
    await page.getByLabel('User').fill('ada')
    await page.keyboard.press('Enter')
    await page.getByText('ada has none yet').waitFor()
    await gateway.call(turn(MARKUP), await login())
    await hasRows(page, 1)
    await isSound(page)
    await visit(page, MARKUP)
    await shows(page, 'Turns').toContain(`re: ${MARKUP}`)
    await gateway.call(turn('And then?'), await login())
    await shows(page, 'Turns').toMatch(/And then\?.*find.*re: And then\?.*1,200 in, 34 out/s)
    await isSound(page)
    await card(page, 'Turns').getByRole('link').first().click()
    await visit(page, 'c1')
    await shows(page, 'Turns').toContain('And then?')

    await visit(page, 'Usage')
    await shows(page, 'Usage').toMatch(/ada\s+2,400\s+68\s+bob\s+1,200\s+34\s+Total\s+3,600\s+102/)
    await page.getByLabel('By').selectOption('Agent')
    await shows(page, 'Usage').toMatch(/worker\s+3,600/)
    await page.getByLabel('By').selectOption('Model')
    await shows(page, 'Usage').toContain(MARKUP)
    await isSound(page)
    await page.goto(`${gateway.url}/console#/usage?until=2020-01-01`)
    await page.getByText('No usage in this time').waitFor()
  })

  it('fires a schedule once, shows the webhook that fails, and links to the docs', async () => {
    const url = await serve((_request, response) => void response.writeHead(503).end())
    const secret = `whsec_${Buffer.alloc(32, 7).toString('base64')}`
    const { gateway } = await startPair(undefined, {
      schedules: { yearly: { cron: '0 12 1 7 *', agent_id: 'worker', action: 'work' } },
      webhooks: { alerts: { url, secret, events: ['failed'] }, billing: { url, secret } },
    })
    const { page, problems } = await openConsole(gateway.url, '#/schedules', phone)
    await shows(page, 'Schedules').toMatch(/yearly.*0 12 1 7 \*.*None yet/s)
    expect(await page.locator('time').getAttribute('datetime')).toMatch(/-07-01T12:00/)
    await page.getByRole('button', { name: 'Run now' }).dblclick()
    await shows(page, 'Schedules').toContain('Completed')
    await isSound(page)

    await visit(page, 'Webhooks')
    await expect
      .poll(() => card(page, 'Webhooks').innerText(), { timeout: 20_000 })
      .toMatch(/billing\s+Failing\s+1\s+HTTP 503.*alerts\s+Nothing waits/s)
    await isSound(page)
    expect(await gateway.list()).toHaveLength(1)

    await visit(page, 'API docs')
    await page.waitForURL(`${gateway.url}/docs`)
    expect(problems).toEqual([])
  })
})
