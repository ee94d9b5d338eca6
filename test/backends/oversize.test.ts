import { expect, it, onTestFinished } from 'vitest'
import { Supervisor } from '../../src/gateway/backends/supervisor.js'
import { createLog } from '../../src/gateway/log.js'

it('keeps the next call from a child that has written a line past the limit', async () => {
  const flood = `process.stdin.on('data', () => console.log('x'.repeat(2000)))`
  const host = { log: createLog('silent'), maxMessageBytes: 1000, directory: '.', lost() {} }
  let supervisor!: Supervisor
  const readyAtOversize = new Promise((resolve) => {
    supervisor = new Supervisor({ command: [process.execPath, '-e', flood] }, host, {
      spawned: () => supervisor.markReady(),
      line() {},
      oversize: () => resolve(supervisor.isReady),
      exited() {},
    })
  })
  onTestFinished(() => supervisor.close())
  await supervisor.ready()
  const first = supervisor.child!
  first.write({})
  expect(await readyAtOversize).toBe(false)
  await supervisor.ready()
  expect(supervisor.child).not.toBe(first)
})
