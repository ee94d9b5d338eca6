import type { BrowserContextOptions, Locator } from 'playwright-core'
import { describe, expect, it } from 'vitest'
import { chromium, openPage, seriousViolations } from '../support/browser.js'
import { startDemo } from './rig.js'

async function openDocuments(prefix = '', options?: BrowserContextOptions) {
  const demo = await startDemo(prefix)
  const { page, context, problems } = await openPage(options)
  await page.goto(`${demo.url}#documents`)
  await page.getByLabel('Slow motion').uncheck()
  const [summary, review] = ['Summary', 'Review'].map((name) => page.getByRole('region', { name }))
  /** The summary of the newest run, as the gateway stored it. */
  async function stored() {
    const [{ paperclip_id }] = await demo.runs()
    const run = await (await fetch(`${demo.url}api/paperclip/runs/${paperclip_id}`)).json()
    return run.response.data.summary as string
  }
  return { ...demo, page, context, problems, summary: summary!, review: review!, stored }
}

const press = (card: Locator, name: string) => card.getByRole('button', { name }).click()
const reaches = (card: Locator, status: string) =>
  card.getByRole('status').getByText(status).waitFor()
const streamed = (card: Locator) => card.locator('.streamed').textContent()

describe.skipIf(!chromium)('the documents page', () => {
  it("ends whole when the gateway is killed in the middle of an agent's stream", async () => {
    const { summary, valve, kill, restart, stored } = await openDocuments('/tools/demo')
    valve.shut()
    await press(summary, 'Summarise')
    const beginning = (await streamed(summary))!
    await kill()
    valve.open()
    await restart()

    await reaches(summary, 'Done')
    const whole = await stored()
    expect(await streamed(summary)).toBe(whole)
    expect(whole.indexOf(beginning)).toBe(0)
    expect(whole.length).toBeGreaterThan(beginning.length)
    expect(valve.requests).toMatchObject([
      { attempt: 1 },
      { attempt: 1, resume_after: expect.any(Number) },
    ])
  })

  it('stops, retries, and carries on after a reload', async () => {
    const { page, summary, valve, runs, stored, problems } = await openDocuments()
    await page.getByLabel('Sample contract').selectOption('Apache License 2.0')
    valve.shut()
    await press(summary, 'Summarise')
    const beginning = await streamed(summary)
    expect(await summary.getByRole('progressbar').getAttribute('value')).toBe('30')
    expect(await seriousViolations(page)).toEqual([])
    await press(summary, 'Stop')
    await reaches(summary, 'Stopped')
    expect(await page.getByRole('alert').count()).toBe(0)

    // Stop has become Retry, and still has the focus.
    await page.keyboard.press('Enter')
    await reaches(summary, 'Working')
    await page.reload()
    expect(await streamed(summary)).toBe(beginning)
    expect(await page.getByLabel('Contract text').inputValue()).toContain('Apache License')
    valve.open()
    await reaches(summary, 'Done')
    expect(await streamed(summary)).toBe(await stored())
    expect((await runs()).map(({ status }) => status)).toEqual(['completed', 'cancelled'])
    expect(problems).toEqual([])
  })

  it("puts pasted text before a supervisor, even after a reload and the gateway's death", async () => {
    const { page, review, kill, restart } = await openDocuments('', { colorScheme: 'dark' })
    const approvals = page.getByRole('region', { name: 'Approvals' })
    await page.getByLabel('Contract text').fill('')
    await press(review, 'Review')
    expect(await review.getByRole('alert').innerText()).toContain('The text is empty')

    await page.getByLabel('Contract text').fill('1. <b>Term</b>\nThis lease renews automatically.')
    await page.getByLabel('Slow motion').check()
    await press(review, 'Review')
    await reaches(review, 'Needs an answer')
    await approvals.getByText('Risks flagged: 1.').waitFor()
    const report = await streamed(review)
    await kill()
    await restart()
    await page.reload()
    await approvals.getByText('Risks flagged: 1. Automatic renewal.').waitFor()
    expect(await streamed(review)).toContain('Automatic renewal: 1 <b>Term</b>')
    expect(await seriousViolations(page)).toEqual([])
    await press(approvals, 'Approve')
    await review.getByText('Approved by the supervisor.').waitFor()
    await approvals.getByText('Nothing to approve.').waitFor()
    expect(await streamed(review)).toBe(report)
  })

  it('uploads a PDF once, with progress and Stop, and says why it cannot be read', async () => {
    const { page, context, summary, review, runs } = await openDocuments('/tools/demo')
    let uploads = 0
    page.on('request', (request) => request.url().includes('/files?') && uploads++)
    const printer = await context.newPage()
    const print = (html: string) => printer.setContent(html).then(() => printer.pdf())
    const picture = '<div style="break-before: page; border: 90px solid"></div>'
    const lease = await print(`<h2>1. Term</h2><p>This lease renews automatically.</p>${picture}`)
    const scan = await print(picture)
    await printer.close()
    const upload = (buffer: Buffer) =>
      page
        .getByLabel('Upload a PDF')
        .setInputFiles({ name: 'a.pdf', mimeType: 'application/pdf', buffer })
    const padded = (size: number) => Buffer.concat([lease, Buffer.alloc(size - lease.length, ' ')])
    const key = `<${'ab'.repeat(32)}>`
    const lock = `/Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key}>> /ID [<00> <00>] /Root`

    await upload(padded(6_000_000))
    await press(summary, 'Summarise')
    await summary.getByText('Pages with no text, which may be scans: 1.').waitFor()
    await press(review, 'Review')
    expect(await streamed(review)).toBe('Automatic renewal: 1 Term\n')
    expect(uploads).toBe(1)
    expect(await seriousViolations(page)).toEqual([])

    for (const [file, message] of [
      [scan, 'has no text: it may be a scan'],
      [Buffer.from(lease.toString('latin1').replace('/Root', lock), 'latin1'), 'is encrypted'],
      [Buffer.from('Dear Sir'), 'is not a PDF'],
      [lease.subarray(0, 200), 'is damaged'],
    ] as const) {
      await upload(file)
      await press(summary, 'Summarise')
      await summary.getByRole('alert').getByText(`a.pdf ${message}`).waitFor()
    }

    const network = await context.newCDPSession(page)
    const slow = { offline: false, latency: 0, downloadThroughput: -1, uploadThroughput: 500_000 }
    await network.send('Network.emulateNetworkConditions', slow)
    const before = (await runs()).length
    await upload(padded(6_000_000))
    await press(summary, 'Summarise')
    await summary.getByText('Uploading a.pdf').waitFor()
    await expect.poll(() => summary.getByRole('progressbar').getAttribute('value')).not.toBe('0')
    await press(summary, 'Stop')
    await reaches(summary, 'Stopped')
    expect(await runs()).toHaveLength(before)
  })
})
