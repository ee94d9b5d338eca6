import { defineConfig } from 'vitest/config'

/**
 * `npm run test:fast`: the core's folders, without the files that spend their time on processes,
 * browsers, disks, huge inputs or long random runs.
 */
const fast = {
  extends: true,
  test: {
    name: 'fast',
    include: [
      'test/{protocol,stores,agent,client}/**/*.test.ts',
      'test/simulation/races.test.ts',
      'test/gateway/{cache,calls,cancel,child-runs,context,deletion,execution,failures,idempotency,lists,outbox,questions,resume,retry,timeouts}.test.ts',
    ],
    exclude: [
      '**/*{.property,-page}.test.ts',
      'test/agent/{close,deleted-run,gateway,hostile-input,http,reused-ids,scripts,stdio}.test.ts',
      'test/client/{bundle,reconnect,tokens,websocket}.test.ts',
      'test/protocol/{contract-size,parse-json,pattern,validator}.test.ts',
    ],
  },
}

/** Files that put one module in the place of another. */
const mocking = ['test/react/old-react.test.ts']

const onlyPostgres = 'test/cluster/postgres/*.test.ts'

const everything = [
  {
    extends: true,
    test: {
      name: 'main',
      include: ['test/**/*.test.{ts,tsx}'],
      exclude: [...mocking, onlyPostgres],
      typecheck: {
        enabled: true,
        include: ['test/**/*.test-d.ts'],
        tsconfig: 'test/tsconfig.json',
      },
    },
  },
  { extends: true, test: { name: 'isolated', include: mocking, isolate: true } },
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
      setupFiles: 'test/support/needs-server.ts',
    },
  },
  // And with PostgreSQL.
  {
    extends: true,
    test: {
      name: 'postgres',
      include: [
        'test/{gateway,auth,stores}/**/*.test.ts',
        'test/bridges/*-cluster.test.ts',
        'test/cluster/{any-node,limits,outage,takeover}.test.ts',
        onlyPostgres,
      ],
      exclude: [
        // About SQLite's file.
        'test/gateway/store-{failure,full-disk,sqlite}.test.ts',
        // About settings, sign-in, edges and agents' processes, which ask nothing new of a store.
        'test/auth/{jwt,outgoing,own-login,providers,settings}.test.ts',
        'test/gateway/{config,envelope,express,flat,nginx,no-auth,stdio,tracing,validation}.test.ts',
        // Slow, and about the gateway's own memory. Large values are in large-payloads.test.ts.
        'test/gateway/budget.test.ts',
      ],
      globalSetup: 'test/support/postgres-project.ts',
      setupFiles: 'test/support/needs-server.ts',
    },
  },
]

export default defineConfig(({ mode }) => ({
  test: {
    // Tests start real processes. These limits catch a hang; they measure nothing.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
    maxWorkers: 2,
    // Loading the gateway takes longer than most files' tests, so files share a worker's modules.
    isolate: false,
    projects: mode === 'fast' ? [fast] : everything,
  },
}))
