import { describe, expect, it } from 'vitest'
import { startSecured } from '../auth/rig.js'
import { chromium, seriousViolations } from '../support/browser.js'
import { openConsole, startScene } from './rig.js'

describe.skipIf(!chromium)('the console', () => {
  it.each([
    ['light', 1280],
    ['dark', 360],
  ] as const)('passes axe and fits the screen: %s, %i px wide', async (colorScheme, width) => {
    const { gateway, review } = await startScene()
    const secured = await startSecured()
    const places = [
      [`#/run?id=${await review('editor', 'input_required', { ask: true })}`, 'Question'],
      [`#/run?id=${await review('backup', 'failed', { limit: 1 })}`, 'Failure'],
      ['#/runs', 'Median time'],
      ['#/runs?status=cancelled', 'No runs match'],
      ['#/agents', 'Try it'],
      ['#/agents?agent_id=search', 'No contract yet'],
    ].map(([place, heading]) => [`${gateway.url}/console${place}`, heading])
    const viewport = { width, height: 800 }
    const { page } = await openConsole(gateway.url, '', { colorScheme, viewport })

    for (const [url, name] of [...places, [`${secured.gateway.url}/console`, 'Sign in']]) {
      await page.goto(url!)
      await page.getByRole('heading', { name }).waitFor()
      expect(await seriousViolations(page), name).toEqual([])
      expect(await page.evaluate('document.documentElement.scrollWidth'), name).toBe(width)
    }
  })
})
