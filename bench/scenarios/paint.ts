import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { chromium, type Page } from 'playwright-core'
import { ErrorCount } from '../load.js'
import { median, percentile, printTable, printTarget } from '../report.js'
import type { Scenario } from '../rig.js'

const START = fileURLToPath(new URL('../../examples/start.ts', import.meta.url))
const WARM_UP = 5
const SAMPLES = 50
const GIVE_UP_AFTER_ERRORS = 3
const TARGET_MEDIAN_MS = 100

export const paint: Scenario = async (rig) => {
  const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) =>
      (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name)),
    )
    .find((path) => existsSync(path))
  if (!executablePath) {
    console.log('\nMouse-up to painted analysis: skipped, because there is no Chromium on PATH.')
    return { errors: 0 }
  }

  const { url } = await rig.start(['--import', import.meta.resolve('tsx'), START], {
    env: { PORT: '0', PAPERCLIP_DB: join(rig.newFolder(), 'runs.db') },
    address: /running at (\S+)\. /,
  })
  const browser = await chromium.launch({ executablePath })
  const errors = new ErrorCount()
  const times: number[] = []
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } })
    await page.goto(`${url}/#prices`)
    for (let turn = 0; turn < WARM_UP + SAMPLES && errors.count < GIVE_UP_AFTER_ERRORS; turn++) {
      try {
        const ms = await timeOneDrag(page, turn)
        if (turn >= WARM_UP) times.push(ms)
      } catch (error) {
        errors.add(error)
      }
    }
  } finally {
    await browser.close()
  }

  const at = (percent: number) => `${percentile(times, percent).toFixed(0)} ms`
  printTable(`Mouse-up to painted analysis: ${times.length} drags`, [
    { p50: at(50), p90: at(90), Slowest: at(100), Errors: errors.count },
  ])
  const met = errors.count === 0 && median(times) < TARGET_MEDIAN_MS
  printTarget(`under ${TARGET_MEDIAN_MS} ms at the median`, met)
  return { errors: errors.count }
}

/** Each turn drags over a range of its own, so that no result can be reused. */
async function timeOneDrag(page: Page, turn: number): Promise<number> {
  const { x, y, height } = (await page.locator('.u-over').boundingBox())!
  await page.mouse.move(x + 20 + 8 * turn, y + height / 2)
  await page.mouse.down()
  await page.mouse.move(x + 500 + 8 * turn, y + height / 2, { steps: 4 })

  const watch = await page.evaluateHandle(() => ({
    ms: new Promise<number>((resolve, reject) => {
      const chart = document.querySelector('.chart')!
      const before = chart.ariaLabel
      let released = NaN
      addEventListener('pointerup', (event) => (released = event.timeStamp), {
        once: true,
        capture: true,
      })
      // The chart's label changes in the commit that draws the analysis on its canvas.
      new MutationObserver((_, observer) => {
        if (chart.ariaLabel === before || !chart.ariaLabel?.includes('marked')) return
        observer.disconnect()
        // A task that is queued in a frame runs once that frame has been painted.
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - released)))
      }).observe(chart, { attributeFilter: ['aria-label'] })
      setTimeout(() => reject(new Error('No analysis appeared within 5 s.')), 5000)
    }),
  }))
  await page.mouse.up()
  const ms = await watch.evaluate(({ ms }) => ms)

  const [from, to] = await Promise.all(
    ['From', 'To'].map((name) => page.getByLabel(name, { exact: true }).inputValue()),
  )
  const label = await page.locator('.chart').getAttribute('aria-label')
  if (!label?.endsWith(`from ${from} to ${to}`))
    throw new Error(`${from} to ${to} gave "${label}".`)
  return ms
}
