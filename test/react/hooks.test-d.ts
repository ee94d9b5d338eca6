import { expectTypeOf, it } from 'vitest'
import { createClient, createRunner } from '../../src/client/index.js'
import { useAgent, usePaperclipAgent, useRun } from '../../src/react/index.js'
import { writer } from '../client/contract.js'

type Greeting = { greeting: string }

it('types the action, input and result by the contract', async () => {
  const { execute, data, error } = usePaperclipAgent(writer, 'greet')
  expectTypeOf(data).toEqualTypeOf<Greeting | undefined>()
  expectTypeOf(error).toEqualTypeOf<string | undefined>()
  expectTypeOf(useAgent(writer, 'greet', { name: 'Ada' }).data).toEqualTypeOf(data)
  const result = await execute({ name: 'Ada' })
  if (result.status === 'success') expectTypeOf(result.data).toEqualTypeOf<Greeting>()

  // @ts-expect-error the contract has no such action
  usePaperclipAgent(writer, 'gret')
  // @ts-expect-error the field is `name`
  void execute({ nmae: 'Ada' })
  // @ts-expect-error `name` is a string
  useAgent(writer, 'greet', { name: 1 })
  // @ts-expect-error the input is required
  useAgent(writer, 'greet')
  // @ts-expect-error the option is `cache_ms`
  usePaperclipAgent(writer, 'greet', { cacheMs: 1 })
  // @ts-expect-error a runner is typed in the same way
  void createRunner(createClient(), writer, 'greet').execute({})
})

it('rules out ghost states', () => {
  const { state } = usePaperclipAgent(writer, 'greet')
  expectTypeOf(state.status).toEqualTypeOf<
    | 'idle'
    | 'handshaking'
    | 'queued'
    | 'running'
    | 'input_required'
    | 'completed'
    | 'failed'
    | 'cancelled'
  >()
  if (state.status === 'completed' && !state.partial) {
    expectTypeOf(state.data).toEqualTypeOf<Greeting>()
    expectTypeOf(state).not.toHaveProperty('failure')
  }
  if (state.status === 'failed') expectTypeOf(state.failure.error).toBeString()
  if (state.status === 'running') expectTypeOf(state).not.toHaveProperty('data')
  if (state.status === 'cancelled') expectTypeOf(state).not.toHaveProperty('failure')
  if (state.status === 'input_required') expectTypeOf(state.question.question).toBeString()
  if (state.status !== 'idle') expectTypeOf(state.paperclip_id).toBeString()
  // @ts-expect-error only a completed run has data
  void state.data
})

it('types events', () => {
  for (const { event, payload } of usePaperclipAgent(writer, 'greet').state.events) {
    if (event === 'drafted') expectTypeOf(payload).toEqualTypeOf<{ words: number }>()
    // @ts-expect-error the contract declares no such event
    if (event === 'drfted') return
  }
})

it('takes plain names', () => {
  expectTypeOf(usePaperclipAgent<number>('writer', 'count').data).toEqualTypeOf<
    number | undefined
  >()
  expectTypeOf(useAgent({ action: 'greet', payload: {} }).data).toBeUnknown()
  expectTypeOf(useRun<Greeting>(undefined).data).toEqualTypeOf<Greeting | undefined>()
  const { execute } = usePaperclipAgent()
  void execute({ agent_id: 'writer', action: 'greet', input: {}, context: {} })
  // @ts-expect-error a request names its action
  void execute({ agent_id: 'writer' })
})
