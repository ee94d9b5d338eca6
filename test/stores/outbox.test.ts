import { expect, it } from 'vitest'
import { end, message, open, write } from './rig.js'

it('passes on what a commit promised, once that commit can be read', async () => {
  const { add, messages, runs } = await open()
  const lease = await add()
  const promised = [message('one'), message('two')]
  void write(lease, 1, {}, promised)
  expect(messages).toEqual([])
  await expect.poll(() => messages).toEqual(promised)
  expect((await runs.get(lease.run.header.id))!.state.last_seq).toBe(1)
})

it('leaves to the next gateway what was not removed, as it was last committed', async () => {
  const first = await open()
  const lease = await first.add()
  const [removed, released, kept] = ['removed', 'released', 'kept'].map(message)
  const replaced = { ...kept!, body: { newer: true } }
  await write(lease, 1, {}, [removed!, released!, kept!])
  await write(lease, 2, { status: 'failed', ended_at: 2 }, [replaced])
  await first.runs.erase([lease.run.header])
  first.store.outbox.remove(removed!)
  first.store.outbox.release(released!)

  const { messages } = await first.reopen()
  expect(messages.sort((a, b) => a.key.localeCompare(b.key))).toEqual([replaced, released])
})

it('stores no message of a commit that is refused', async () => {
  const first = await open()
  const lease = await first.add()
  await expect(write(lease, 2, {}, [message('gap')])).rejects.toThrow()
  await end(lease)
  await expect(write(lease, 2, {}, [message('ended')])).rejects.toThrow()
  expect([first.messages, (await first.reopen()).messages]).toEqual([[], []])
})
