import { describe, expect, it } from 'vitest'
import { chromium } from '../support/browser.js'
import { newId } from '../support/caller.js'
import { DAY_MS, durablePair, park, step } from '../support/durable-agent.js'
import { startFiler } from '../support/filer.js'
import { startPair } from '../support/gateway.js'
import { card, hasRows, openConsole, press, search, shows, startScene } from './rig.js'

describe.skipIf(!chromium)('the console', () => {
  it('has a picker for files, and uploads them', async () => {
    const { gateway } = await startFiler()
    const { page, problems } = await openConsole(gateway.url, '#/agents?agent_id=filer&action=read')
    const picker = page.getByLabel('docs', { exact: true })
    expect(await picker.getAttribute('accept')).toBe('text/*')
    await picker.setInputFiles(
      ['one', 'two'].map((name) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(name) })),
    )
    await press(page, 'Run')
    await page.getByText('one+two').waitFor()
    expect(problems).toEqual([])
  })

  it('shows agents with their health, and runs an action from a form made of its schema', async () => {
    const { gateway } = await startScene()
    const { page } = await openConsole(gateway.url, '#/agents')
    const agents = page.getByRole('navigation', { name: 'Agents' }).getByRole('link')
    await expect
      .poll(() => agents.allTextContents())
      .toEqual(['backup Up', 'editor Up', 'search Down', 'words Up'])
    await card(page, 'Contract').getByText('Output').click()
    await shows(page, 'Contract').toContain('"published"')

    await page.getByLabel('draft').fill('x')
    await press(page, 'Run')
    await shows(page, 'Failure').toMatch(/invalid_payload.*draft/s)
    await page.getByLabel('draft').fill('one two\nthree')
    await page.getByLabel('limit').fill('ten')
    await press(page, 'Run')
    await shows(page, 'Try it').toContain('limit must be a number')

    await page.getByLabel('limit').fill('10')
    await page.getByLabel('tone').selectOption('formal')
    await press(page, 'Run')
    await shows(page, 'Result').toMatch(/"words": 3,\s+"tone": "formal"/)
    await page.getByRole('link', { name: 'Open the timeline' }).click()
    await shows(page, 'Input').toContain('"limit": 10')
    expect(await card(page, 'Input').innerText()).not.toContain('ask')
  })

  it('lists runs as they happen, with charts and filters', async () => {
    const { gateway, review } = await startScene()
    const { page, problems } = await openConsole(gateway.url)
    await page.getByText('No runs yet').waitFor()
    await review('backup', 'failed', { limit: 1 })
    await gateway.run({ agent_id: 'words', action: 'count', input: { text: 'a' } })
    await hasRows(page, 4)
    await shows(page, 'Failed').toContain('25% 1 of 4')

    await page.getByLabel('Agent', { exact: true }).selectOption('words')
    await hasRows(page, 3)
    await page.getByLabel('Status').selectOption('failed')
    await page.getByText('No runs match').waitFor()
    await page.getByLabel('Agent', { exact: true }).selectOption('')
    await page.reload()
    await hasRows(page, 1)
    expect(problems).toEqual([])
  })

  it("numbers a durable run's attempts across wakes, and shows its steps and sleep", async () => {
    const { gateway, next } = await durablePair()
    const id = await gateway.start()
    park(step(await next(0), 'load', { duration_ms: 12 }))
    ;(await next(1)).cut()
    park(await next(2), { wake_at: Date.now() + DAY_MS })
    const { page, problems } = await openConsole(gateway.url, `#/run?id=${id}`)
    await expect
      .poll(() => page.locator('.timeline .attempt').allTextContents())
      .toEqual([
        expect.stringMatching(/^Attempts 1–2 worker handshake .*Failed/),
        expect.stringMatching(/^Attempt 3 worker .*Queued/),
      ])
    await shows(page, 'Events').toMatch(/load completed in 12 ms.*Sleeps until/s)
    await page.getByRole('link', { name: 'worker', exact: true }).click()
    await shows(page, 'Contract').toContain('durable')
    expect(problems).toEqual([])
  })

  it("shows a run's tool calls in order, and its usage", async () => {
    const { gateway } = await startPair((attempt) => {
      const tool = (name: string, status: string, fields: object) =>
        attempt.emit('paperclip_tool', { id: name, name, status, ...fields })
      attempt.begin().emit('paperclip_usage', { input_tokens: 1200, output_tokens: 34 })
      tool('find_order', 'running', { input: { order: 7 } })
      tool('refund', 'failed', { error: 'Too late' })
      tool('find_order', 'completed', { output: 'Shipped' }).complete()
    })
    const { page, problems } = await openConsole(
      gateway.url,
      `#/run?id=${(await gateway.run()).id}`,
    )
    await shows(page, 'Tool calls').toMatch(/Completed\s+find_order.*Failed\s+refund/s)
    await card(page, 'Tool calls').getByText('find_order').click()
    await shows(page, 'Tool calls').toMatch(/"order": 7.*"output": "Shipped"/s)
    expect(await page.locator('.facts').textContent()).toContain('Tokens1,200 in, 34 out')
    expect(problems).toEqual([])
  })

  it('finds a run by either id, and shows its attempts, fallback and children', async () => {
    const { gateway, review } = await startScene()
    const id = await review('editor', 'completed')
    const { traceback_id } = (await gateway.journal(id)).find(
      ({ event }: any) => event === 'retrying',
    )!.payload.failure
    const { page } = await openConsole(gateway.url)

    await search(page, `{"level":"warn","traceback_id":"${traceback_id}"}`)
    const lines = page.locator('.timeline li')
    await expect
      .poll(() => lines.allTextContents())
      .toEqual([
        expect.stringMatching(`^Attempt 1 editor handshake .*overloaded.*${traceback_id}`),
        expect.stringMatching(/^Attempt 2 editor handshake .*Failed/),
        expect.stringMatching(/^Attempt 3 backup fallback.*handshake .*Completed/),
        expect.stringMatching(/^Child words \/ count Completed/),
        expect.stringMatching(/^Child words \/ count Completed/),
      ])
    await shows(page, 'Result').toMatch(/served by backup.*"words": 11/s)
    await lines.getByRole('link').first().click()
    await shows(page, 'Input').toContain('"text": "The tide turned at noon."')

    await search(page, ` ${id} `)
    await shows(page, 'Input').toContain('"draft"')
    for (const [text, title] of [
      [newId(), 'No such run'],
      ['tb-1-abcd', 'No run has this failure'],
      ['harbour', 'That is not an id'],
    ] as const) {
      await search(page, text)
      await page.getByRole('heading', { name: title }).waitFor()
    }
  })

  it('answers one run and cancels another', async () => {
    const { gateway, review } = await startScene()
    const asking = () => review('backup', 'input_required', { ask: true })
    const { page, problems } = await openConsole(gateway.url, `#/run?id=${await asking()}`)
    await page.getByLabel('answer').selectOption('Yes')
    await press(page, 'Answer')
    await shows(page, 'Result').toContain('"published": true')

    const id = await asking()
    await search(page, id)
    await press(page, 'Cancel run')
    await shows(page, 'Cancelled').toContain('stopped in the console')
    await gateway.reaches(id, { status: 'cancelled' })
    expect(problems).toEqual([])
  })

  it('keeps the page small on a run of 100,000 events, any of which can be reached', async () => {
    const { gateway } = await startPair((attempt) => {
      attempt.begin()
      for (let n = 2; n < 100_000; n++) attempt.emit('delta', { text: `${n} ` })
      attempt.complete()
    })
    const id = await gateway.start()
    const { page, problems } = await openConsole(gateway.url, `#/run?id=${id}`)
    await card(page, 'Result').waitFor({ timeout: 50_000 })
    await shows(page, 'Events').toContain('99,901–100,000 of 100,000')
    expect(await page.locator('*').count()).toBeLessThan(1000)
    await press(page, 'First')
    await press(page, 'Next')
    await shows(page, 'Events').toContain('101–200 of 100,000')
    await page.getByLabel('Event', { exact: true }).selectOption('started')
    await expect.poll(() => page.locator('.events details').count()).toBe(1)
    expect(problems).toEqual([])
  })
})
