/** The guides to writing an agent, followed to the letter. */
import { dirname, delimiter, join } from 'node:path'
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest'
import { missing, python, sdk } from '../python/python.js'
import { codeOf, ROOT } from './manual.js'
import { project } from './project.js'

type Gateway = Awaited<ReturnType<ReturnType<typeof project>['serve']>>

async function countsWords(gateway: Gateway) {
  const input = { pages: ['one two', 'three'] }
  const { data, events } = await gateway.run({ agent_id: 'words', action: 'count', input })
  expect(data).toEqual({ words: 3 })
  expect(events.filter(({ event }) => event === 'page_read')).toHaveLength(2)
}

describe('docs/reference/agents.md', () => {
  const page = 'docs/reference/agents.md'

  it('serves over stdio', async () => {
    await countsWords(await project(page).serve(codeOf(page, 'type: stdio')))
  })

  it('serves over HTTP', async () => {
    const { write, start, serve } = project(page)
    write('server.ts', codeOf(page, '// server.ts').replace('9000', '0'))
    const [url] = await start(process.execPath, '--import', 'tsx', 'server.ts')(/http:\S+(?=\n)/)
    const yaml = codeOf(page, 'agents:\n  words: { type: http')
    await countsWords(await serve(yaml.replace('http://127.0.0.1:9000', url)))
  })

  it('passes its own test', async () => {
    const vitest = join(ROOT, 'node_modules/.bin/vitest')
    const report = await project(page).run(vitest, 'run', '--reporter=tap-flat')
    expect(report).toMatch(/^ok 1 .*counts words/m)
  })
})

describe('docs/guides/durable.md', () => {
  const page = 'docs/guides/durable.md'
  const vitest = [join(ROOT, 'node_modules/.bin/vitest'), 'run', '--reporter=tap-flat'] as const

  it('passes its own test', async () => {
    expect(await project(page).run(...vitest)).toMatch(/^ok 1 .*pays once/m)
  })

  it('fails that test when the payment is outside a step', async () => {
    const { write, run } = project(page)
    const early = "await bank.refund(order, { idempotencyKey: '' })\n$&"
    const unpaid = codeOf(page, '// agent.ts').replace(/await run.step\('pay'.*/, '')
    write('agent.ts', unpaid.replace('await run.sleep', early))
    await expect(run(...vitest)).rejects.toThrow(/to be called 1 times, but got [2-9] times/)
  })
})

describe.skipIf(missing)('docs/reference/python.md', () => {
  const page = 'docs/reference/python.md'

  beforeEach(() => {
    vi.stubEnv('PATH', [dirname(python), process.env.PATH].join(delimiter))
    vi.stubEnv('PYTHONPATH', sdk)
    vi.stubEnv('WORDS_SECRET', 'x'.repeat(32))
  })
  afterEach(() => void vi.unstubAllEnvs())

  it('serves over stdio', async () => {
    // In place of `pip install`.
    const yaml = codeOf(page, 'type: stdio').replace(
      ' }',
      ", env: { PYTHONPATH: '${PYTHONPATH}' } }",
    )
    await countsWords(await project(page).serve(yaml))
  })

  it('serves in FastAPI', async () => {
    const { start, serve } = project(page)
    const prints = start('uvicorn', 'app:app', '--host', '127.0.0.1', '--port', '0')
    const [, url] = await prints(/running on (\S+) /)
    await countsWords(await serve(codeOf(page, 'type: http').replace('http://127.0.0.1:9000', url)))
  })

  it('passes its own test', async () => {
    expect(await project(page).run('pytest')).toContain('1 passed')
  })
})
