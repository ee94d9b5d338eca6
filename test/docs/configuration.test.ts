import { randomUUID } from 'node:crypto'
import { afterEach, expect, it, vi } from 'vitest'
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
