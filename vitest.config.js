import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    // Tests start real processes. These limits catch a hang; they measure nothing.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    maxWorkers: 2,
    projects: [
      {
        extends: true,
        test: {
          name: 'main',
          include: ['test/**/*.test.{ts,tsx}'],
          typecheck: {
            enabled: true,
            include: ['test/**/*.test-d.ts'],
            tsconfig: 'test/tsconfig.json',
          },
        },
      },
      // The gateway's tests once more, with Redis in place of SQLite.
      {
        extends: true,
        test: {
          name: 'redis',
          include: [
            'test/{gateway,auth,stores}/**/*.test.ts',
            'test/bridges/a2a.test.ts',
            'test/bridges/*-cluster.test.ts',
          ],
          // About SQLite's file: a full disk, permissions and damage.
          exclude: ['test/gateway/store-failure.test.ts'],
          globalSetup: 'test/support/redis-project.ts',
          setupFiles: 'test/support/needs-redis.ts',
        },
      },
    ],
  },
})
