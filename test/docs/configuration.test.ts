import { randomUUID } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { afterEach, expect, it, vi } from 'vitest'
import { settingsPages, withDefaults } from '../../scripts/schemas.manual.js'
import { loadConfig } from '../../src/gateway/config/load.js'
import { HOOK_SECRET } from '../support/webhook-receiver.js'
import { blocksIn } from './manual.js'
import { project } from './project.js'

const VALUES = { REDIS_URL: 'redis://127.0.0.1', DATABASE_URL: 'postgres://127.0.0.1', HOOK_SECRET }
const valueOf = (name: string) => VALUES[name] ?? randomUUID()

afterEach(() => void vi.unstubAllEnvs())

const blocks = blocksIn('yaml').filter(({ file = 'paperclip.yaml' }) => file === 'paperclip.yaml')

it.each(blocks)('the gateway takes the configuration at $page:$line', ({ code }) => {
  for (const [, name] of code.matchAll(/\$\{(\w+)\}/g)) vi.stubEnv(name, valueOf(name))
  const file = project().write('paperclip.yaml', code)
  expect(() => loadConfig(file)).not.toThrow()
})

it("has the schema's keys and defaults in its tables", async () => {
  for (const [path, text] of await settingsPages()) {
    expect(readFileSync(path, 'utf8'), 'Run `npm run schemas`.').toBe(text)
  }
})

it('mends a stale default, and refuses a table whose keys differ from the schema', () => {
  const keys = new Map([['port', '`8000`']])
  const row = '| `port` | `80` | The port. |\n'
  expect(withDefaults('server', row, keys)).toBe('| `port` | `8000` | The port. |\n')
  expect(() => withDefaults('server', '', keys)).toThrow('needs a row for port')
  expect(() => withDefaults('server', row, new Map())).toThrow('a row too many: port')
})
