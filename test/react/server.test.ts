import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { chromium } from '../support/browser.js'
import { bundle, openApp, REACTS } from './rig.js'

const SERVER = `
  import { renderToString } from 'react-dom/server'
  import { EveryHook } from './every-hook.js'
  globalThis.fetch = () => console.error('A server must send nothing.')
  process.stdout.write(renderToString(<EveryHook />))`

it("the built entry keeps 'use client'", () => {
  expect(readFileSync('dist/react/index.js', 'utf8')).toMatch(/^['"]use client['"]/)
})

describe.skipIf(!chromium).each(REACTS)('under React %i', (react) => {
  it('every hook renders on a server, and hydrates without a warning over a stored run', async () => {
    const stdin = { contents: SERVER, loader: 'tsx', resolveDir: 'test/react' } as const
    const input = await bundle(react, { stdin, platform: 'node' })
    const { stdout, stderr } = spawnSync(process.execPath, { input, encoding: 'utf8' })
    expect([stdout, stderr]).toEqual(['<p>idle idle idle 0</p>', ''])

    const { page, showAgent, click, reaches, problems } = await openApp(react)
    expect(await page.evaluate(() => app.version)).toMatch(new RegExp(`^${react}\\.`))
    await showAgent({ storage_key: 'draft' })
    await click('execute', { hold: true })
    await reaches({ status: 'running' })
    await page.reload()
    await page.evaluate((html) => app.hydrate(html), stdout)
    await expect.poll(() => page.textContent('p')).toBe('running completed running 0')
    expect(problems).toEqual([])
  })
})
