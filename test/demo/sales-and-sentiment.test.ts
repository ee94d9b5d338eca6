import { describe, expect, it } from 'vitest'
import { sentimentService } from '../../examples/sentiment-classifier/service.js'
import { python, salesAnalyzer } from '../examples/python.js'
import { chromium, openPage, seriousViolations } from '../support/browser.js'
import { serve } from '../support/servers.js'
import { startDemo } from './rig.js'

async function open(hash: string, agents = {}) {
  const { url } = await startDemo('', agents)
  const opened = await openPage({ viewport: { width: 360, height: 800 } })
  await opened.page.goto(url + hash)
  return opened
}

describe.skipIf(!chromium)('the sales page', () => {
  it.skipIf(!python)('shows a report, an ambiguity, and why there is no report', async () => {
    const { page, problems } = await open('#sales', { 'sales-analyzer-v2': salesAnalyzer })
    async function analyse(sample: string) {
      await page.getByLabel('Sample').selectOption(sample)
      await page.getByRole('button', { name: 'Analyse' }).click()
    }
    await analyse('The same, from a German spreadsheet')
    await page.getByText('54,121.75').waitFor()
    const mover = page.getByRole('row', { name: 'Bookcase' }).getByRole('cell')
    expect(await mover.allInnerTexts()).toEqual(['9,875.00', '−3,545.75', '−26.4'])
    expect(await page.getByLabel('Notes').innerText()).toContain('Line 13 is a total')
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360)
    expect(await seriousViolations(page)).toEqual([])
    expect(problems).toEqual([])

    await analyse('Ambiguous dates')
    expect(await page.getByRole('alert').innerText()).toContain('"01/02/2024" is ambiguous')
    await analyse('No table')
    await page.getByText('No sales table was found').waitFor()
  })

  it.skipIf(!python)('asks for the columns, and keeps a table with its own report', async () => {
    const { page, problems } = await open('#sales', { 'sales-analyzer-v2': salesAnalyzer })
    const box = page.getByLabel('Sales table')
    const table =
      'Month\tOnline Sales\tRetail\tWholesale\tOrder\n2024-01\t100\t200\t300\t7\n2024-02\t110\t210\t310\t8'
    await box.fill(table)
    await page.getByRole('button', { name: 'Analyse' }).click()
    const question = page.getByRole('form', { name: 'Which columns' })
    await question.waitFor()
    await page.getByRole('link', { name: 'Sentiment' }).click()
    await page.getByRole('link', { name: 'Sales' }).click()
    expect(await box.inputValue()).toBe(table)
    for (const name of ['Online Sales', 'Retail', 'Wholesale'])
      await question.getByLabel(name).check()
    expect(await seriousViolations(page)).toEqual([])
    await page.getByRole('button', { name: 'Continue' }).press('Enter')
    await page.getByText('1,230.00').waitFor()
    expect(await page.getByRole('term').innerText()).toBe(
      'Total of “Online Sales”, “Retail”, and “Wholesale”',
    )
    expect(await page.getByLabel('Notes').innerText()).toBe('Columns not used: "Order".')
    expect(await page.evaluate('document.activeElement.ariaLabel')).toBe('Report')

    const long = 'W'.repeat(80)
    await box.fill(`Month,${long},Net\n2024-01,1,2`)
    await page.getByText('1,230.00').waitFor({ state: 'detached' })
    await page.getByRole('button', { name: 'Analyse' }).click()
    await question.getByLabel(long).waitFor()
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360)
    await page.getByRole('button', { name: 'Stop' }).click()
    await page.getByRole('button', { name: 'Retry' }).waitFor()
    await box.fill('Month,Net\n2024-01,77')
    expect(await page.getByRole('button', { name: 'Retry' }).count()).toBe(0)
    expect(problems).toEqual([])
  })

  it('says so when its agent was left out', async () => {
    const { page } = await open('#sales')
    await page.getByText('switched off, because it needs Python 3.10').waitFor()
    expect(await page.getByRole('button').count()).toBe(0)
    expect(await seriousViolations(page)).toEqual([])
  })
})

describe.skipIf(!chromium)('the sentiment page', () => {
  it('shows the label, and the words behind it', async () => {
    const url = `${await serve(sentimentService)}/classify`
    const classify = { url, body: { text: '$.input.text' }, result: '$.result' }
    const { page, problems } = await open('#sentiment', {
      'sentiment-classifier': { type: 'rest', actions: { classify } },
    })
    await page.getByLabel('Sample').selectOption('A displeased customer')
    await page.getByRole('button', { name: 'Classify' }).click()
    await page.getByText('damaged, slow, not helpful').waitFor()
    expect(await page.getByRole('definition').allInnerTexts()).toEqual(['negative', '−0.50'])
    expect(await seriousViolations(page)).toEqual([])
    expect(problems).toEqual([])
  })
})
