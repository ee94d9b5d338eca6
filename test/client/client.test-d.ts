import { expectTypeOf, test } from 'vitest'
import { createClient } from '../../src/client/index.js'
import { writer } from './contract.js'

const client = createClient()

test('a contract types the action, the input and the result', async () => {
  const result = await client.call(writer, 'greet', { name: 'Ada' })
  if (result.status === 'success') expectTypeOf(result.data).toEqualTypeOf<{ greeting: string }>()
  else expectTypeOf(result.data).toEqualTypeOf<{ greeting?: string }>()
  // @ts-expect-error there is no such action
  void client.call(writer, 'great', { name: 'Ada' })
  // @ts-expect-error `name` is required
  client.start(writer, 'greet', {})
  // @ts-expect-error `nickname` is not a field
  client.start(writer, 'greet', { name: 'Ada', nickname: 'A' })
})

test('events narrow by name', async () => {
  for await (const { event, payload } of client.start(writer, 'greet', { name: 'Ada' }).events()) {
    if (event === 'drafted') expectTypeOf(payload).toEqualTypeOf<{ words: number }>()
    if (event === 'delta') expectTypeOf(payload.text).toBeString()
  }
})

test('a state has only the fields of its status', () => {
  const { state } = client.start(writer, 'greet', { name: 'Ada' })
  if (state.status === 'completed' && !state.partial) expectTypeOf(state.data.greeting).toBeString()
  if (state.status === 'failed') expectTypeOf(state.failure.error).toBeString()
  // @ts-expect-error a running run has no data
  if (state.status === 'running') void state.data
})

test('plain names take any input, and the types that the caller states', async () => {
  expectTypeOf((await client.call('writer', 'anything')).data).toBeUnknown()
  const { state } = client.run<number>('id')
  if (state.status === 'completed') expectTypeOf(state.data).toBeNumber()
})
