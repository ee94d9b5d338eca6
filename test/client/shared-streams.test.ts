import { describe, expect, it } from 'vitest'
import { newPaperclipId } from '../../src/protocol/names.js'
import { writer } from './contract.js'
import { useRig } from './rig.js'

describe("a page's streams", () => {
  const rig = useRig('a page')

  /** A client that counts the streams which it holds open. */
  function counted() {
    const signals: AbortSignal[] = []
    const client = rig.client({
      fetch(url, init) {
        if (new Headers(init.headers).get('accept') === 'text/event-stream') {
          signals.push(init.signal!)
        }
        return fetch(url, init)
      },
    })
    return { client, signals, open: () => signals.filter(({ aborted }) => !aborted).length }
  }

  it.each([
    [10, 1],
    [130, 2],
  ])('carry %i live runs on %i', async (count, streams) => {
    const { client, open } = counted()
    const runs = Array.from({ length: count }, () =>
      client.start(writer, 'hold', { key: rig.key() }),
    )
    await expect.poll(() => runs.every((run) => run.state.text === 'before')).toBe(true)
    expect(open()).toBe(streams)
    rig.held.forEach(({ release }) => release())
    await Promise.all(runs.map((run) => run.result))
    expect(new Set(runs.map((run) => run.state.text))).toEqual(new Set(['before after']))
    expect(open()).toBe(0)
  })

  it('open for the first of twenty readers, and close after the last', async () => {
    const { run: started, handler } = await rig.holding(rig.client())
    const { client, signals, open } = counted()
    const run = client.run(started.id)
    expect(run.state.status).toBe('handshaking')
    expect(signals).toEqual([])

    run.subscribe(() => {})()
    const stops = Array.from({ length: 20 }, () => client.run(run.id).subscribe(() => {}))
    await expect.poll(() => run.state.text).toBe('before')
    expect(signals).toHaveLength(1)
    for (const stop of stops) stop()
    expect(open()).toBe(0)

    handler.release()
    await run.result
    expect(run.state.text).toBe('before after')
  })

  it('carry one run after another', async () => {
    const client = rig.client()
    for (const name of 'abcdefgh') {
      const { data } = await client.call(writer, 'greet', { name })
      expect(data).toEqual({ greeting: `Hello, ${name}` })
    }
  })

  it('are not spoilt by an unknown run or a malformed id', async () => {
    const client = rig.client()
    const { run, handler } = await rig.holding(client)
    await expect(client.run(newPaperclipId()).result).rejects.toMatchObject({ code: 'unknown_run' })
    await expect(client.run('a&b').result).rejects.toMatchObject({ code: 'invalid_request' })
    handler.release()
    expect(await run.result).toMatchObject({ status: 'success' })
  })
})
