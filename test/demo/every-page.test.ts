import { serveHttp } from 'paperclip-protocol/agent'
import type { BrowserContextOptions, Page } from 'playwright-core'
import { describe, expect, it, onTestFinished } from 'vitest'
import { sentimentService } from '../../examples/sentiment-classifier/service.js'
import { supportAgent } from '../../examples/support/agent.js'
import { chromium, openPage, seriousViolations } from '../support/browser.js'
import { serve } from '../support/servers.js'
import { startDemo } from './rig.js'

const PAGES = ['Chat', 'Prices', 'Documents', 'Sales', 'Sentiment']
const LEASE = '1. Term\nThis lease renews automatically.'
const LONG_WORD = 'Donaudampfschiff'.repeat(8)

const pdf = (name: string) => ({
  name,
  mimeType: 'application/pdf',
  buffer: Buffer.from('Dear Sir'),
})
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })
const field = (page: Page, name: string) => page.getByRole('textbox', { name, exact: true })
const card = (page: Page, name: string) => page.getByRole('region', { name })
const focused = (page: Page) =>
  page.evaluate(() => document.activeElement!.ariaLabel ?? document.activeElement!.localName)

async function visit(page: Page, name: string) {
  await page.getByRole('link', { name, exact: true }).click()
  await page.locator('.masthead [aria-current=page]').getByText(name).waitFor()
}

/** Two clicks on one spot, the second once the page has answered the first. */
async function doubleClick(page: Page, name: string, between: () => Promise<unknown>) {
  await button(page, name).first().click()
  await between()
  await page.mouse.down({ clickCount: 2 })
  await page.mouse.up({ clickCount: 2 })
}

/** One after the other, because a card that grows moves the buttons below it in mid-click. */
async function summariseAndReview(page: Page) {
  await button(page, 'Summarise').click()
  await page.getByLabel('Keywords').waitFor()
  await button(page, 'Review').click()
  await card(page, 'Review').getByText('Needs an answer').waitFor()
}

async function open(hash: string, options?: BrowserContextOptions) {
  const support = await serveHttp(supportAgent({}), { port: 0 })
  onTestFinished(support.close)
  const service = { isUp: true }
  const url = await serve((request, response) =>
    service.isUp ? sentimentService(request, response) : response.destroy(),
  )
  const classify = { url: `${url}/classify`, body: { text: '$.input.text' }, result: '$.result' }
  const demo = await startDemo('', {
    support: { type: 'http', url: support.url },
    'sentiment-classifier': { type: 'rest', actions: { classify } },
  })
  const opened = await openPage(options)
  await opened.page.goto(demo.url + hash)
  return { ...demo, ...opened, service }
}

describe.skipIf(!chromium)('every page of the demo', () => {
  it('shows a result only beside its own input, and keeps both for a return', async () => {
    const { page, problems } = await open('#documents')
    const returnTo = (name: string) => visit(page, 'Prices').then(() => visit(page, name))
    await page.getByLabel('Slow motion').uncheck()
    await field(page, 'Contract text').fill(LEASE)
    await summariseAndReview(page)
    await button(page, 'Approve').click()
    await returnTo('Documents')
    await page.getByText('Approved by the supervisor.').waitFor()
    await page.getByLabel('Keywords').waitFor()
    expect(await field(page, 'Contract text').inputValue()).toBe(LEASE)
    expect(await page.getByLabel('Slow motion').isChecked()).toBe(false)

    await field(page, 'Contract text').fill(`${LEASE} Rent is due.`)
    expect(await page.getByRole('status').allInnerTexts()).toEqual(['', ''])
    expect(await page.locator('.streamed, .tags, main strong').count()).toBe(0)
    await button(page, 'Review').click()
    await button(page, 'Approve').waitFor()
    await page.getByLabel('Upload a PDF').setInputFiles(pdf('lease.pdf'))
    await page.getByText('Nothing to approve.').waitFor()
    await returnTo('Documents')
    await button(page, 'Summarise').click()
    await page.getByText('lease.pdf is not a PDF').waitFor()
    await page.reload()
    await page.getByText('To read this file again, upload it again.').waitFor()
    expect(await button(page, 'Summarise').isDisabled()).toBe(true)

    await visit(page, 'Sentiment')
    await field(page, 'Review text').fill('A sturdy stool')
    await button(page, 'Classify').click()
    await returnTo('Sentiment')
    await page.getByText('Counted as positive').waitFor()
    expect(await field(page, 'Review text').inputValue()).toBe('A sturdy stool')
    await field(page, 'Review text').fill('A damaged stool')
    expect(await page.getByRole('definition').count()).toBe(0)

    await visit(page, 'Chat')
    await field(page, 'Message').fill('Where is')
    await page.locator('[type=file]').setInputFiles(pdf('receipt.pdf'))
    await returnTo('Chat')
    await button(page, 'Remove receipt.pdf').click()
    await page.reload()
    expect(await field(page, 'Message').inputValue()).toBe('Where is')
    await button(page, 'Send').click()
    await button(page, 'Edit').click()
    await field(page, 'Edited message').fill('Where is 1042')
    await page.getByText('tokens in').waitFor()
    await visit(page, 'Chat')
    await page.getByText('How can we help?').waitFor()
    expect(await field(page, 'Message').inputValue()).toBe('')
    await page.goBack()
    expect(await field(page, 'Edited message').inputValue()).toBe('Where is 1042')
    expect(problems).toEqual([])
  })

  it('takes a double click as one, retries with the present input, and keeps the focus', async () => {
    const { page, valve, runs, url } = await open('#documents')
    const summary = card(page, 'Summary').getByRole('status')
    await field(page, 'Contract text').fill(LEASE)
    valve.shut()
    await button(page, 'Summarise').click()
    await page.locator('.streamed').waitFor()
    await doubleClick(page, 'Stop', () => button(page, 'Retry').waitFor())
    expect(await summary.innerText()).toBe('Stopped')
    expect(await runs()).toHaveLength(1)

    await page.getByLabel('Slow motion').uncheck()
    await button(page, 'Retry').press('Enter')
    valve.open()
    await summary.getByText('Done').waitFor()
    expect(valve.requests.at(-1).context.slow_motion).toBe(false)
    expect(await focused(page)).toBe('Summary')

    // A second review, whose Approve moves up to where the first one's was.
    const { page: other } = await openPage()
    await other.goto(`${url}#documents`)
    await field(other, 'Contract text').fill(LEASE)
    await Promise.all([button(other, 'Review').click(), button(page, 'Review').click()])
    const approve = button(page, 'Approve')
    await expect.poll(() => approve.count()).toBe(2)
    const answers: unknown[] = []
    page.on('request', (request) => request.method() === 'POST' && answers.push(request.url()))
    await doubleClick(page, 'Approve', () => approve.nth(1).waitFor({ state: 'detached' }))
    await button(page, 'Reject').press('Enter')
    await page.getByText('Nothing to approve.').waitFor()
    expect(answers).toHaveLength(2)
    expect(await focused(page)).toBe('Approvals')

    await page.getByLabel('Upload a PDF').setInputFiles(pdf('lease.pdf'))
    await button(page, 'Remove').press('Enter')
    expect(await focused(page)).toBe('Document')

    await visit(page, 'Chat')
    await field(page, 'Message').fill('Refund order 1043')
    await doubleClick(page, 'Send', () => button(page, 'Stop').waitFor())
    await button(page, 'Approve').waitFor()
    await button(page, 'Stop').press('Enter')
    await page.getByText('Stopped').waitFor()
    expect(await focused(page)).toBe('Message')
    await page.setViewportSize({ width: 360, height: 740 })
    await button(page, 'Conversations').click()
    await page.getByRole('link', { name: 'Refund order 1043' }).press('Enter')
    expect(await focused(page)).toBe('Conversations')
  })

  it('says in plain words what is wrong, and when the gateway is out of reach', async () => {
    const { page, service, kill, restart } = await open('#documents')
    await field(page, 'Contract text').fill('Term. '.repeat(84_000))
    await button(page, 'Summarise').click()
    expect(await page.getByRole('alert').innerText()).toBe(
      'The text is too long. Shorten it to 500,000 characters.',
    )
    await page.getByLabel('Upload a PDF').setInputFiles(pdf('lease.pdf'))
    await button(page, 'Review').click()
    expect(await page.getByRole('alert').innerText()).toBe(
      'lease.pdf is not a PDF. Save it as one, or paste its text.',
    )
    await page.getByLabel('Upload a PDF').setInputFiles({ ...pdf('a.txt'), mimeType: 'text/plain' })
    await button(page, 'Summarise').click()
    await page.getByText('This kind of file cannot be read. Choose another.').waitFor()

    await visit(page, 'Sentiment')
    // JSON takes six bytes for each of these, which makes the body too large for the service.
    await field(page, 'Review text').fill(`${'\u0001'.repeat(999)} `.repeat(170))
    await button(page, 'Classify').click()
    await page.getByText('This is too large to send.').waitFor()
    await field(page, 'Review text').fill('A sturdy stool')
    service.isUp = false
    await button(page, 'Classify').click()
    expect(await page.getByRole('alert').innerText()).toBe(
      'The agent is not answering. Try again in a moment.',
    )

    const notice = page.getByText('The server cannot be reached. Trying again…')
    await kill()
    for (const name of PAGES) {
      await notice.waitFor()
      await visit(page, name)
    }
    expect(await seriousViolations(page)).toEqual([])
    await visit(page, 'Documents')
    await restart()
    await notice.waitFor({ state: 'detached' })
    await page.getByText('Nothing to approve.').waitFor()
  })

  it('fits a phone whatever it is given, and passes axe in light and dark', async () => {
    const { page } = await open('#chat', { viewport: { width: 320, height: 640 } })
    async function check() {
      // The chat clips what overflows it, so the page's own width would not show that.
      const widened = await page
        .locator('html, .masthead nav, .card, .chat, .scroller, .composer')
        .evaluateAll((all) =>
          all
            .filter((one) => one.scrollWidth > one.clientWidth)
            .map((one) => one.className || one.localName),
        )
      expect(widened, page.url()).toEqual([])
      for (const colorScheme of ['light', 'dark'] as const) {
        await page.emulateMedia({ colorScheme })
        expect(await seriousViolations(page), page.url()).toEqual([])
      }
    }
    const attach = () => page.locator('[type=file]').setInputFiles(pdf(`${LONG_WORD}.pdf`))

    await attach()
    await field(page, 'Message').fill(LONG_WORD)
    await button(page, 'Send').click()
    await page.getByText('tokens in').waitFor()
    await attach()
    await check()

    await visit(page, 'Prices')
    await button(page, 'Analyse').click()
    await page.getByText('Best day').waitFor()
    await check()

    await visit(page, 'Documents')
    await page.getByLabel('Slow motion').uncheck()
    await field(page, 'Contract text').fill(`${LEASE} ${LONG_WORD.slice(0, 60)} pays.`)
    await summariseAndReview(page)
    await button(page, 'Approve').waitFor()
    await check()
    await attach()
    await button(page, 'Summarise').click()
    await page.getByRole('alert').waitFor()
    await check()

    await visit(page, 'Sentiment')
    await button(page, 'Classify').click()
    await page.getByText('Counted as positive').waitFor()
    await check()
  })
})
