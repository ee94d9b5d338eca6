import type { Page } from 'playwright-core'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { login, startSecured } from '../auth/rig.js'
import { chromium, seriousViolations } from '../support/browser.js'
import { startPair } from '../support/gateway.js'
import { echoOrHold, type Script } from '../support/raw-agent.js'
import { card, hasRows, openConsole, press, search, shows, signIn, startScene } from './rig.js'

const endsAsTold: Script = (attempt) => {
  const { code, status } = attempt.begin().request.input
  if (code) attempt.fail({ code })
  else if (status) attempt.complete({}, { status })
  else attempt.complete()
}

async function type(page: Page, label: string, text: string) {
  await page.getByLabel(label, { exact: true }).fill(text)
  await page.keyboard.press('Enter')
}

/** Moves the clock of the gateway, which is in this process. It goes on from there. */
function skip(ms: number) {
  const now = Date.now.bind(Date)
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + ms)
  onTestFinished(() => clock.mockRestore())
}

describe.skipIf(!chromium)("the console's list of runs", () => {
  it('finds what failed for a customer, and keeps the filters in the address', async () => {
    const { gateway } = await startSecured({}, endsAsTold)
    const call = async (sub: string, input: object, fields = {}) =>
      gateway.call({ input, ...fields }, await login({ sub }))
    const paperclip_id = 'pc-0123abcd-0000-4000-8000-000000000000'
    await call('a&b <i>', { code: 'card_declined' }, { paperclip_id })
    await call('a&b <i>', { code: 'out_of_stock' })
    await call('a&b <i>', { status: 'partial' })
    await call('bob', { code: 'card_declined' })
    const { page } = await openConsole(gateway.url)
    await signIn(page, { scope: 'paperclip:admin' })
    await shows(page, 'Runs').toMatch(/Failed card_declined.*Partial.*Failed out_of_stock/s)
    expect(await card(page, 'Runs').locator('.completed').count()).toBe(0)

    await type(page, 'User', 'a&b <i>')
    await hasRows(page, 3)
    await page.getByLabel('Status').selectOption('failed')
    await hasRows(page, 2)
    await type(page, 'Failure code', 'card_declined')
    await hasRows(page, 1)
    await page.getByLabel('Time', { exact: true }).selectOption('Last hour')
    await page.reload()
    await hasRows(page, 1)
    await shows(page, 'Runs').toContain('pc-0123abcd')
    expect(await page.getByLabel('User', { exact: true }).inputValue()).toBe('a&b <i>')
    await type(page, 'Action', 'other')
    await page.getByText('No runs match').waitFor()
    await page.goBack()
    await hasRows(page, 1)
    await page.getByLabel('Time', { exact: true }).selectOption('Between…')
    await type(page, 'From', '2999-01-01T09:00')
    await page.getByText('No runs match').waitFor()
    expect(await seriousViolations(page)).toEqual([])

    await search(page, '0123ABCD')
    await hasRows(page, 1)
    await page.getByRole('button', { name: 'Id begins pc-0123abcd' }).click()
    await hasRows(page, 4)
  })

  it('turns to older runs within its filter, and back to the newest', async () => {
    const { gateway } = await startPair(endsAsTold)
    await gateway.call()
    await gateway.call({ input: { code: 'oldest' } })
    await Promise.all(Array.from({ length: 50 }, () => gateway.call({ input: { code: 'newer' } })))
    const { page, problems } = await openConsole(gateway.url, '#/runs?status=failed')
    await hasRows(page, 50)
    await press(page, 'Older')
    await page.reload()
    await hasRows(page, 1)
    await shows(page, 'Runs').toContain('Failed oldest')
    expect(await page.getByRole('button', { name: 'Older' }).isDisabled()).toBe(true)
    await press(page, 'Newest')
    await hasRows(page, 50)
    await press(page, 'Older')
    await page.getByLabel('Status').selectOption('')
    await hasRows(page, 50)
    expect(problems).toEqual([])
  })

  it('is live without polling, and keeps its place under new runs and after Back', async () => {
    const { gateway, agent } = await startPair(echoOrHold)
    await Promise.all(Array.from({ length: 40 }, () => gateway.call()))
    const held = await gateway.start({ input: { hold: true } })
    const { page, requests } = await openConsole(gateway.url)
    await hasRows(page, 41)
    // The charts are above the list, and are read apart from it.
    await card(page, 'Median time').waitFor()
    const row = page.locator('tbody tr').nth(25)
    const place = async () => [await row.innerText(), (await row.boundingBox())!.y]
    await page.evaluate('scrollTo(0, 800)')
    await page.getByText('New runs wait').waitFor()
    const before = await place()

    await gateway.run()
    agent.attempts.find(({ request }) => request.paperclip_id === held)!.fail()
    await shows(page, 'Runs').toContain('Failed')
    await hasRows(page, 41)
    expect(await place()).toEqual(before)
    await row.getByRole('link').first().click()
    await card(page, 'Result').waitFor()
    await page.goBack()
    await expect.poll(place).toEqual(before)
    await page.getByText('Back to the top').click()
    await hasRows(page, 42)

    // The overview is read every few seconds, which gives a quiet time to count reads in.
    const overview = () => page.waitForResponse(/overview/)
    const reads = () => requests.filter((url) => /\/runs(\?|$)/.test(url)).length
    await overview()
    await overview()
    const settled = reads()
    await overview()
    expect(reads()).toBe(settled)
  })

  it('charts time without the wait for a person, refusals, and a rate that falls', async () => {
    const { gateway, review } = await startScene()
    const id = await review('backup', 'input_required', { ask: true })
    skip(10 * 60_000)
    const { question_id } = (await gateway.get('/questions')).body.questions[0]
    await gateway.answer(id, true, question_id)
    await gateway.reaches(id, { status: 'completed' })
    for (const text of [1, 2])
      await gateway.call({ agent_id: 'words', action: 'count', input: { text } })
    const { page, problems } = await openConsole(gateway.url)
    await shows(page, 'Runs ended').toMatch(/3 [\d.]*[1-9][\d.]* a minute now/)
    await shows(page, 'Median time').toMatch(/p95: [\d.]+ m?s,/)
    await shows(page, 'Runs').toMatch(/Time with waits.*10 min/s)
    await page.getByText('Refused calls').click()
    await shows(page, 'Refused calls').toMatch(/words\s+invalid_payload\s+2/)
    expect(await seriousViolations(page)).toEqual([])

    vi.restoreAllMocks()
    skip(80 * 60_000)
    await page.getByLabel('Charts of').selectOption('Last 24 hours')
    await shows(page, 'Runs ended').toContain('3 0 a minute now')
    await page.getByLabel('Charts of').selectOption('Last hour')
    await shows(page, 'Runs ended').toContain('0 0 a minute now')
    expect(problems).toEqual([])
  })
})
