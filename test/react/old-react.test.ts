import { expect, it, vi } from 'vitest'
import { useAgent, usePaperclipAgent, useRun, useRunFeed } from '../../src/react/index.js'

vi.mock('react', async (actual) => ({ ...(await actual()), useSyncExternalStore: undefined }))

it.each([useAgent, usePaperclipAgent, useRun, useRunFeed])(
  '%o names a React that is too old',
  (hook) => {
    expect(() => (hook as any)({ action: 'work' })).toThrow('need React 18 or later')
  },
)
