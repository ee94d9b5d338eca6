import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import {
  chromium as launcher,
  type Browser,
  type BrowserContextOptions,
  type Page,
} from 'playwright-core'
import { onTestFinished } from 'vitest'
import { findProgram } from './programs.js'

/** For `describe.skipIf(!chromium)`. */
export const chromium = findProgram('chromium', 'chromium-browser', 'google-chrome')

/** One for all of a worker's files. Playwright ends it with the process. */
let browser: Promise<Browser> | undefined

/**
 * A page in a browser profile of its own, closed when the test ends. `problems` collects the
 * uncaught errors and console warnings of every page in that profile.
 */
export async function openPage(options?: BrowserContextOptions) {
  browser ??= launcher.launch({ executablePath: chromium, args: ['--disable-quic'] })
  const context = await (await browser).newContext(options)
  onTestFinished(() => context.close())
  context.setDefaultTimeout(20_000)
  const problems: string[] = []
  context.on('weberror', (error) => problems.push(error.error().message))
  context.on('console', (message) => {
    // The browser logs each 404, and that is the gateway's answer for a conversation with no turn yet.
    const isNew = /\/conversations\/[^/]+$/.test(message.location().url)
    if (isNew && message.text().includes('status of 404')) return
    if (['error', 'warning'].includes(message.type())) problems.push(message.text())
  })
  return { context, page: await context.newPage(), problems }
}

/** What axe finds serious or critical on the page as it is now. */
export async function seriousViolations(page: Page): Promise<string[]> {
  const axe = createRequire(import.meta.url).resolve('axe-core/axe.min.js')
  await page.evaluate(readFileSync(axe, 'utf8'))
  const { violations } = await page.evaluate<any>('axe.run()')
  return violations
    .filter(({ impact }: any) => impact === 'serious' || impact === 'critical')
    .map(({ id, nodes }: any) => `${id}: ${nodes.map(({ target }: any) => target).join(', ')}`)
}
