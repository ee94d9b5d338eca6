import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    include: ['test/compat/write-stores.ts'],
    testTimeout: 60_000,
    expect: { poll: { timeout: 20_000 } },
  },
})
