import { expect, it } from 'vitest'
import { createRunner } from '../../src/client/index.js'
import { writer } from './contract.js'
import { useRig } from './rig.js'

const rig = useRig('Node')

it('lets a store outside React follow its state, until it unsubscribes', async () => {
  const runner = createRunner(rig.client(), writer, 'greet')
  const { subscribe, execute, reset } = runner
  let stored = runner.state
  const stop = subscribe((state) => (stored = state))

  const result = execute({ name: 'Ada' })
  expect(stored.status).toBe('handshaking')
  expect(await result).toMatchObject({ status: 'success', data: { greeting: 'Hello, Ada' } })
  expect(stored).toMatchObject({ status: 'completed', data: { greeting: 'Hello, Ada' } })
  expect(runner.state).toBe(stored)

  stop()
  reset()
  expect([runner.state.status, stored.status]).toEqual(['idle', 'completed'])
})

it('rejects a replaced call as cancelled, and shows only the run that replaced it', async () => {
  const runner = createRunner(rig.client())
  const key = rig.key()
  const slow = runner.execute({ agent_id: 'writer', action: 'hold', input: { key } })
  await expect.poll(() => runner.state.text).toBe('before')
  const quick = runner.execute({ agent_id: 'writer', action: 'greet', input: { name: 'Bo' } })

  await expect(slow).rejects.toMatchObject({ kind: 'cancelled' })
  await quick
  expect(runner.state).toMatchObject({ status: 'completed', text: '' })
})

it('fails input that JSON cannot carry by its path, and then goes on', async () => {
  const runner = createRunner(rig.client(), 'writer', 'greet', { cache_ms: 60_000 })
  await expect(runner.execute({ name: new Date() })).rejects.toThrow(/name/)
  expect(runner.state.status).toBe('failed')
  expect(await runner.execute({ name: 'Ada' })).toMatchObject({ status: 'success' })
})
