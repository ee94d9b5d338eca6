import { describe, expect, it } from 'vitest'
import { newPaperclipId } from '../../src/protocol/names.js'
import { collect } from './collect.js'
import { writer } from './contract.js'
import { PLACES, useRig } from './rig.js'

describe.each(PLACES)('calls from %s', (place) => {
  const rig = useRig(place)

  it('gives the events, the state and the result', async () => {
    const run = rig.client().start(writer, 'greet', { name: '世界' })
    expect(run.state.status).toBe('handshaking')
    const events = await collect(run.events())
    expect(events.map(({ event }) => event)).toEqual([
      'started',
      'progress',
      'drafted',
      'completed',
    ])
    const data = { greeting: 'Hello, 世界' }
    expect(await run.result).toMatchObject({ data, metadata: { paperclip_id: run.id } })
    expect(run.state).toMatchObject({ status: 'completed', data, events })
  })

  it('tells contract, agent and timeout failures apart', async () => {
    const client = rig.client()
    await expect(client.call('writer', 'greet', { name: 1 })).rejects.toMatchObject({
      kind: 'contract',
      code: 'invalid_payload',
      failure: { details: [{ path: '/name' }] },
    })
    await expect(client.call(writer, 'refuse', {})).rejects.toMatchObject({
      kind: 'agent',
      code: 'file_missing',
      message: 'No such file.',
      failure: { traceback_id: expect.stringMatching(/^tb-/) },
    })
    const slow = client.call(writer, 'hold', { key: rig.key() }, { timeout_ms: 50 })
    await expect(slow).rejects.toMatchObject({ kind: 'timeout' })
  })

  it('reports a refused origin as a matter of permission', async () => {
    const client = rig.client({ headers: { origin: 'https://elsewhere.example' } })
    await expect(client.call(writer, 'refuse', {})).rejects.toMatchObject({ kind: 'permission' })
  })

  it('ends with "Hello" when the first attempt streamed "Hel"', async () => {
    const run = rig.client().start(writer, 'stutter', {})
    await run.result
    expect(run.state).toMatchObject({ text: 'Hello', attempt: 2 })
    expect(run.state.progress).toEqual({})
  })

  it('joins a run by its id, and a conflict leaves that run alone', async () => {
    const client = rig.client()
    const paperclip_id = newPaperclipId()
    const { run, handler } = await rig.holding(client, { paperclip_id })
    const { input } = await client.snapshot(run.id, { include_input: true })
    const other = client.call(writer, 'hold', { key: 'other' }, { paperclip_id })
    await expect(other).rejects.toMatchObject({ code: 'conflict' })
    const joined = client.call('writer', 'hold', input, { paperclip_id })
    expect(client.run(paperclip_id)).toBe(run)
    handler.release()
    expect(await joined).toEqual(await run.result)
    expect(rig.held.get(input!.key as string)!.starts).toBe(1)
  })

  it('cancels before the handshake', async () => {
    const run = rig.client().start(writer, 'hold', { key: rig.key() })
    await run.cancel('too soon')
    await expect(run.result).rejects.toMatchObject({ kind: 'cancelled' })
    expect(run.state.status).toBe('cancelled')
  })

  it('cancels when the signal aborts', async () => {
    const controller = new AbortController()
    const { run, handler } = await rig.holding(rig.client(), { signal: controller.signal })
    controller.abort('changed my mind')
    await expect.poll(() => handler.signal.aborted).toBe(true)
    await expect.poll(() => run.state).toMatchObject({ reason: 'changed my mind' })
  })

  it('honours on_disconnect: cancel when the caller goes away, and not before', async () => {
    const { run, handler } = await rig.holding(rig.client(), { on_disconnect: 'cancel' })
    expect((await rig.client().snapshot(run.id)).status).toBe('running')
    if (place === 'Node') rig.proxy.cut()
    else rig.page.dispatchEvent(new Event('pagehide'))
    await expect.poll(() => handler.signal.aborted).toBe(true)
    await expect(run.result).rejects.toMatchObject({ kind: 'cancelled' })
  })

  it('lists, reads, cancels and deletes runs', async () => {
    const client = rig.client({ context: { session_id: 'a b&c' } })
    const { run } = await rig.holding(client)
    const { runs } = await client.runs({ session_id: 'a b&c', status: undefined, cursor: null })
    expect(runs).toMatchObject([{ paperclip_id: run.id, status: 'running' }])
    expect(await client.agents()).toMatchObject([{ agent_id: 'writer' }])
    expect(await client.cancel(run.id)).toMatchObject({ status: 'cancelled' })
    await expect(run.result).rejects.toMatchObject({ kind: 'cancelled' })
    rig.proxy.loseReplies()
    await client.delete(run.id)
    await expect(client.run(run.id).result).rejects.toMatchObject({ code: 'unknown_run' })
  })
})
