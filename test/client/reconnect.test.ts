import { describe, expect, it } from 'vitest'
import { writer } from './contract.js'
import { PLACES, useRig } from './rig.js'

describe.each(PLACES)('a broken connection from %s', (place) => {
  const rig = useRig(place)
  const streams = () => rig.proxy.requests.filter((line) => line.includes('/events?')).length

  it('does not kill the run', async () => {
    const { run, handler } = await rig.holding(rig.client())
    rig.proxy.down()
    handler.release()
    const direct = rig.client({ url: rig.url })
    await expect.poll(async () => (await direct.snapshot(run.id)).status).toBe('completed')
    rig.proxy.up()
    await run.result
    expect(run.state.text).toBe('before after')
  })

  it('leaves no gap or repeat, however often it breaks', async () => {
    const run = rig.client().start(writer, 'count', { to: 300 })
    const seen: number[] = []
    for await (const { seq } of run.events()) {
      seen.push(seq)
      if (seq % 40 === 0) rig.proxy.cut()
    }
    expect(seen).toEqual(Array.from({ length: 302 }, (_, index) => index + 1))
    expect(run.state.text).toBe(Array.from({ length: 300 }, (_, at) => `${at + 1}é,`).join(''))
  })

  it('leaves Stop working after the client has resumed', async () => {
    const { run, handler } = await rig.holding(rig.client())
    const before = streams()
    rig.proxy.cut()
    await expect.poll(streams).toBeGreaterThan(before)
    expect(handler.signal.aborted).toBe(false)
    await run.cancel()
    await expect(run.result).rejects.toMatchObject({ kind: 'cancelled' })
    await expect.poll(() => handler.signal.aborted).toBe(true)
  })

  it('delivers a Stop that was pressed while it was down', async () => {
    let failures = 0
    const counting = (url: string, init: RequestInit) =>
      fetch(url, init).catch((error) => {
        if (init.method === 'POST') failures++
        throw error
      })
    const { run, handler } = await rig.holding(rig.client({ fetch: counting }))
    rig.proxy.down()
    const cancelling = run.cancel('stop')
    await expect.poll(() => failures).toBeGreaterThan(0)
    rig.proxy.up()
    await cancelling
    await expect.poll(() => run.state).toMatchObject({ status: 'cancelled', reason: 'stop' })
    await expect.poll(() => handler.signal.aborted).toBe(true)
  })

  it('resends a lost start, which runs once', async () => {
    rig.proxy.loseReplies(2)
    const { run, handler } = await rig.holding(rig.client())
    handler.release()
    const { data } = await run.result
    expect(rig.proxy.requests.filter((line) => line.startsWith('POST'))).toHaveLength(3)
    expect(rig.held.get(data as string)!.starts).toBe(1)
  })

  it('is noticed when it is silent', async () => {
    const { run, handler } = await rig.holding(rig.client({ idle_timeout_ms: 700 }))
    rig.proxy.freeze()
    handler.release()
    await run.result
    expect(run.state.text).toBe('before after')
  })

  it('ends as a network failure if it lasts, and the run can be picked up later', async () => {
    const client = rig.client({ reconnect_timeout_ms: 100 })
    const { run, handler } = await rig.holding(client)
    rig.proxy.down()
    await expect(run.result).rejects.toMatchObject({ kind: 'network', paperclip_id: run.id })
    expect(run.state).toMatchObject({ status: 'failed', text: 'before' })
    rig.proxy.up()
    handler.release()
    expect(await client.run(run.id).result).toMatchObject({ status: 'success' })
  })
})
