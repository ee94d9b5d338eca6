import { describe, it, vi } from 'vitest'

vi.mock('ai', () => import('ai-7'))
vi.mock('@ai-sdk/openai-compatible', () => import('ai-7-openai-compatible'))

if (parseInt(process.versions.node) < 22) it.skip('AI SDK 7 needs Node 22 or later')
else {
  const { chatSuite } = await import('./suite.js')
  describe('AI SDK 7', () => chatSuite(7))
}
