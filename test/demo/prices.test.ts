import type { Page } from 'playwright-core'
import { describe, expect, it } from 'vitest'
import { chromium, openPage, seriousViolations } from '../support/browser.js'
import { startDemo } from './rig.js'

const marks = (page: Page) => page.getByRole('img', { name: /marked/ }).getAttribute('aria-label')
const dates = (page: Page) =>
  Promise.all(['From', 'To'].map((name) => page.getByLabel(name, { exact: true }).inputValue()))

/** How many pixels of the canvas have the light theme's accent, which only the analysis uses. */
const accentPixels = (page: Page) =>
  page.locator('canvas').evaluate((canvas: HTMLCanvasElement) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d')!
    copy.drawImage(canvas, 0, 0)
    const { data } = copy.getImageData(0, 0, canvas.width, canvas.height)
    return new Uint32Array(data.buffer).filter((pixel) => pixel === 0xffd1542f).length
  })

describe.skipIf(!chromium)('the prices page', () => {
  it('paints the analysis of a dragged range, under a path prefix', async () => {
    const demo = await startDemo('/tools/demo')
    const { page, problems } = await openPage()
    await page.goto(`${demo.url}#prices`)
    const { x, y } = (await page.locator('.u-over').boundingBox())!
    await page.mouse.click(x + 300, y + 50)
    expect(await accentPixels(page)).toBe(0)

    // Backwards, and past the chart's edge.
    await page.mouse.down()
    await page.mouse.move(x - 30, y + 50, { steps: 3 })
    await page.mouse.up()
    const label = await marks(page)
    expect(label).toContain(`from 2008-07-01 to ${(await dates(page))[1]}`)
    expect(await accentPixels(page)).toBeGreaterThan(500)
    expect(await demo.runs()).toHaveLength(1)
    expect(await seriousViolations(page)).toEqual([])

    await page.getByLabel('Period').selectOption('Covid-19')
    await expect.poll(() => accentPixels(page)).toBe(0)
    const link = await page.getByRole('link', { name: 'Console' }).evaluate((a: any) => a.href)
    expect(link).toBe(`${demo.url}console`)
    expect(problems).toEqual([])
  })

  it('takes a range from the keyboard, and says what is wrong with a bad one', async () => {
    const { page } = await openPage({ locale: 'en-US', colorScheme: 'dark' })
    await page.goto(`${(await startDemo()).url}#prices`)
    async function enter(from: string, to: string) {
      await page.getByLabel('From', { exact: true }).pressSequentially(from)
      await page.getByLabel('To', { exact: true }).pressSequentially(to)
      await page.keyboard.press('Enter')
    }
    await enter('09012008', '03312009')
    expect(await marks(page)).toContain('−37.55% from 2008-09-02 to 2009-03-31')
    expect(await page.locator('dl').innerText()).toContain('−47.05%')

    await enter('09012009', '03312009')
    expect(await page.getByRole('alert').innerText()).toBe(
      'The start, 2009-09-01, is after the end, 2009-03-31. Swap them.',
    )
    expect(await page.locator('dl').count()).toBe(0)
    expect(await seriousViolations(page)).toEqual([])
  })

  it('keeps its date fields, its zoom and its selection in agreement', async () => {
    const { page, problems } = await openPage()
    await page.goto(`${(await startDemo()).url}#prices`)
    const chart = () => page.getByRole('img').getAttribute('aria-label')
    async function analyse(from: string, to: string) {
      await page.getByLabel('From', { exact: true }).fill(from)
      await page.getByLabel('To', { exact: true }).fill(to)
      await page.getByRole('button', { name: 'Analyse' }).click()
    }
    await page.locator('canvas').waitFor()

    // A Saturday to a Sunday, in none of the short periods.
    await analyse('2015-08-15', '2015-08-30')
    expect(await marks(page)).toMatch(/of 2015-08-06 to 2015-09-09, .* 2015-08-17 to 2015-08-28/)
    expect(await dates(page)).toEqual(['2015-08-17', '2015-08-28'])
    expect(await page.locator('option:checked').innerText()).toBe('Your dates')
    const before = await chart()
    await page.getByRole('link', { name: 'Sentiment' }).click()
    await page.getByRole('link', { name: 'Prices' }).click()
    // The prices and the analysis come back in either order.
    await expect.poll(chart).toBe(before)

    await page.getByLabel('To', { exact: true }).fill('2015-08-20')
    expect(await chart()).toBe('Daily prices of 2015-08-06 to 2015-09-09')
    expect(await page.locator('dl').count()).toBe(0)

    await analyse('2020-04-01', '2030-01-01')
    expect(await marks(page)).toContain('from 2020-04-01 to 2020-04-17')
    expect(await dates(page)).toEqual(['2020-04-01', '2020-04-17'])
    await page.getByLabel('To', { exact: true }).fill('2020-04-09')
    await page.getByLabel('Period').selectOption('Covid-19')
    expect(await dates(page)).toEqual(['2019-10-01', '2020-04-17'])

    await analyse('1990-01-01', '1991-01-01')
    await page.getByRole('alert').getByText('no trading days').waitFor()
    expect(await chart()).toBe('Daily prices of 2019-10-01 to 2020-04-17')
    expect(problems).toEqual([])
  })

  it('takes a range from a finger, on a narrow screen', async () => {
    const { page, context } = await openPage({
      viewport: { width: 340, height: 800 },
      hasTouch: true,
    })
    await page.goto(`${(await startDemo()).url}#prices`)
    const { x, y } = (await page.locator('.u-over').boundingBox())!
    const device = await context.newCDPSession(page)
    for (const [type, offset] of [
      ['touchStart', 40],
      ['touchMove', 90],
      ['touchMove', 180],
    ] as const) {
      await device.send('Input.dispatchTouchEvent', {
        type,
        touchPoints: [{ x: x + offset, y: y + 50 }],
      })
    }
    await device.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] })
    expect(await marks(page)).toMatch(/from 2008-0[89]-\d\d to 2009-0[1-4]/)
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(340)
  })
})
