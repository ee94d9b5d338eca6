import { expect, it } from 'vitest'
import { open } from './rig.js'

it('orders values that are set at the same moment', async () => {
  const { values } = (await open()).store
  const set = (how, ...texts) => Promise.all(texts.map((it) => values.set('k', it, how)))
  expect(await set('keep', 'one', 'two')).toEqual(['one', 'one'])
  await set('replace', 'two', 'one')
  expect(await values.get('k')).toBe('one')
})

it('lists, deletes and keeps values over a restart', async () => {
  const first = await open()
  for (const key of ['a', 'b:1', 'c']) await first.store.values.set(key, `${key} é`, 'keep')
  await first.store.values.delete('c')
  await first.store.values.delete('absent')

  const { values } = (await first.reopen()).store
  expect((await values.keys()).sort()).toEqual(['a', 'b:1'])
  expect([await values.get('b:1'), await values.get('c')]).toEqual(['b:1 é', undefined])
  expect(await values.set('c', 'again', 'keep')).toBe('again')
})
