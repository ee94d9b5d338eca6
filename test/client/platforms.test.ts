import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { createRunner } from '../../src/client/index.js'
import { writer } from './contract.js'
import { useRig } from './rig.js'

describe('on a platform such as React Native', () => {
  const rig = useRig('Node')
  const input = { name: 'Ada' }
  const naming = (words: RegExp) => ({
    code: 'invalid_request',
    message: expect.stringMatching(words),
  })

  it.each([
    ['crypto', /crypto.*react-native-get-random-values/],
    ['TextDecoder', /TextDecoder.*text-decoder/],
    ['fetch', /fetch.*expo\/fetch/],
  ])('a missing %s is named before anything is sent', async (name, words) => {
    const fetch = vi.fn()
    vi.stubGlobal('fetch', fetch)
    vi.stubGlobal(name, undefined)
    const runner = createRunner(rig.client(), writer, 'greet')
    await expect(runner.execute(input)).rejects.toMatchObject(naming(words))
    expect(runner.state.status).toBe('failed')
    expect(fetch).not.toHaveBeenCalled()
  })

  it.each([undefined, null, { pipe() {} }])(
    'a body of %o is named at the first reply',
    async (body) => {
      const buffering = vi.fn(async (url: string, init: RequestInit) =>
        Object.defineProperty(await fetch(url, init), 'body', { value: body }),
      )
      const client = rig.client({ fetch: buffering })
      await expect(client.call(writer, 'greet', input)).rejects.toMatchObject(naming(/body stream/))
      await expect(client.agents()).rejects.toMatchObject(naming(/expo\/fetch/))
      expect(buffering).toHaveBeenCalledTimes(2)
    },
  )

  it('its own fetch, which waits for the end of a stream, is not tried', async () => {
    vi.stubGlobal(
      'fetch',
      Object.assign(() => new Promise(() => {}), { polyfill: true }),
    )
    await expect(rig.client().call(writer, 'greet', input)).rejects.toMatchObject(naming(/expo/))
  })

  it('nothing else is needed', async () => {
    const { throwIfAborted } = AbortSignal.prototype
    onTestFinished(() => void Object.assign(AbortSignal.prototype, { throwIfAborted }))
    Object.assign(AbortSignal.prototype, { throwIfAborted: undefined })
    const registry = FinalizationRegistry
    vi.stubGlobal('FinalizationRegistry', undefined)
    vi.stubGlobal('BroadcastChannel', undefined)
    vi.stubGlobal('location', new URL(rig.proxy.url))
    const [starter, reader] = [rig.client(), rig.client()]
    // Node's own fetch needs it.
    vi.stubGlobal('FinalizationRegistry', registry)
    const run = starter.start(writer, 'greet', input, { on_disconnect: 'cancel' })
    expect((await run.result).data).toEqual({ greeting: 'Hello, Ada' })
    expect(await reader.run(run.id).result).toEqual(await run.result)
  })
})
