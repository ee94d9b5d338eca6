import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    // Not named *.test.ts, which keeps it out of `npm test`.
    include: ['test/real-model/*.check.ts'],
    reporters: ['verbose'],
    // The model has one thread. These limits catch a hang; they measure nothing.
    testTimeout: 300_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 120_000, interval: 20 } },
  },
})
