import type { ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import { describe, expect, it } from 'vitest'
import { jwt, login } from '../auth/rig.js'
import { envelope, newId } from '../support/caller.js'
import { buildGateway, startGateway } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { serve } from '../support/servers.js'
import { callBack, olderChild } from './subjects/older.js'

type Script = (request: any, response: ServerResponse) => unknown

async function overHttp(protocol: unknown, script: Script, settings = {}, config = {}) {
  const requests: any[] = []
  const url = await serve(async (request, response) => {
    requests.push(await json(request))
    await script(requests.at(-1), response)
  })
  const worker = { type: 'http', url, protocol, ...settings }
  return { requests, gateway: await startGateway({ agents: { worker }, ...config }) }
}

const replying =
  (body: unknown, status = 200): Script =>
  (_, response) =>
    response.writeHead(status).end(JSON.stringify(body))
const v10 = (payload: object) => envelope('response', payload, '1.0')
const accepting = replying({}, 202)

describe('a 1.0 agent over HTTP', () => {
  it('gets only the fields of 1.0, and its result and version reach the caller', async () => {
    const result = { data: { n: 1 }, status: 'partial', metadata: { agent_version: '2.1.0' } }
    const { gateway, requests } = await overHttp(1, replying(v10(result)))
    const { id, body, events } = await gateway.run({ action: 'anything', input: { a: 1 } })
    const context = expect.objectContaining({ paperclip_id: id, scope_token: expect.any(String) })
    expect(requests).toEqual([
      envelope(
        'request',
        { agent_id: 'worker', action: 'anything', input: { a: 1 }, context },
        '1.0',
      ),
    ])
    expect(body.payload).toMatchObject(result)
    expect(names(events)).toEqual(['started', 'completed'])
  })

  it.each([
    [200, v10({ status: 'error', metadata: { error: 'No', code: 'QUOTA' } }), 'out_of_credit'],
    [500, v10({ status: 'error', metadata: { error: 'No', retryable: 'x' } }), 'agent_error'],
    [200, v10({ status: 'error', metadata: { code: 'TOOL_NOT_FOUND' } }), 'TOOL_NOT_FOUND'],
    [200, v10({ status: 'fine' }), 'invalid_execution_flow'],
    [200, { hello: 'world' }, 'invalid_execution_flow'],
    [404, 'Not found', 'rejected'],
    [500, v10({ status: 'success' }), 'interrupted'],
  ])('that replies %i %j fails as %s', async (status, body, code) => {
    const error_map = { QUOTA: { code: 'out_of_credit' } }
    const { gateway } = await overHttp('1.0', replying(body, status), { error_map })
    expect((await gateway.call()).code).toBe(code)
  })

  it('may call back before its 202, with its own started, a repeat, and no id', async () => {
    const statuses: number[] = []
    const { gateway } = await overHttp('1.0', async ({ payload: { context } }, response) => {
      const send = async (event: string, payload?: object, fields?: object) =>
        statuses.push((await callBack(context, event, payload, fields)).status)
      await send('started', {}, { paperclip_id: context.paperclip_id })
      await send('progress', { percent: 5 }, { seq: 2 })
      await send('progress', { percent: 5 }, { seq: 2 })
      await send('completed', { data: context })
      response.writeHead(202).end()
    })
    const { events, data } = await gateway.run()
    expect(names(events)).toEqual(['started', 'progress', 'completed'])
    expect(data.scope_token).toBe('[scope token]')
    await expect.poll(() => statuses).toEqual([200, 200, 200, 200])
  })

  it.each([
    ['failed', { error: 'No', code: 'own' }, 'own'],
    ['progress', { percent: 500 }, 'invalid_execution_flow'],
    ['input_required', { question_id: 'q', question: 'Go on?' }, 'invalid_execution_flow'],
  ])('that calls back %s %j fails as %s', async (event, payload, code) => {
    const { gateway } = await overHttp('1.0', (request, response) => {
      accepting(request, response)
      return callBack(request.payload.context, event, payload)
    })
    expect((await gateway.call()).code).toBe(code)
  })

  it('may call back only for its own live attempt', async () => {
    const { gateway, requests } = await overHttp('1.0', accepting, {}, { auth: { jwt } })
    const ada = await login()
    await gateway.call({}, { ...ada, prefer: 'respond-async' })
    await expect.poll(() => requests.length).toBe(1)
    const { context } = requests[0].payload
    const { paperclip_id } = context
    const forged = envelope('event', { paperclip_id, event: 'completed' }, '1.0')
    expect((await gateway.post(forged)).code).toBe('unauthorized')
    expect((await gateway.post(forged, ada)).code).toBe('forbidden')
    expect((await callBack(context, 'completed', {}, { paperclip_id: newId() })).code).toBe(
      'forbidden',
    )
    expect((await gateway.post(envelope('cancel', { paperclip_id }), ada)).body.status).toBe(
      'cancelled',
    )
    expect((await callBack(context, 'completed')).code).toBe('unauthorized')
  })
})

describe('a flat agent over HTTP', () => {
  it('gets a flat request', async () => {
    const { gateway, requests } = await overHttp('Flat', replying({ status: 'success', data: [1] }))
    const meta = { priority: 'high' }
    const { data } = await gateway.call({ input: { a: 1 }, context: { user_id: 'u789' }, meta })
    expect(data).toEqual([1])
    expect(requests).toEqual([
      {
        version: 'v1.3.0',
        requestId: expect.stringMatching(/^req_[\w-]{8,64}$/),
        action: 'work',
        payload: { a: 1 },
        meta: { timeoutMs: expect.any(Number), priority: 'high', userId: 'u789' },
        stream: false,
      },
    ])
  })

  it.each([
    ['TOOL_EXECUTION_FAILED', 502, { code: 'llm_empty_response', retryable: true, error: 'No' }],
    ['TOOL_NOT_FOUND', 404, { code: 'tool_unavailable', retryable: false }],
    ['VALIDATION_ERROR', 400, { code: 'invalid_payload' }],
    ['QUOTA', 502, { code: 'out_of_credit', error: 'Pay first' }],
    [42, 502, { code: '42' }],
  ])('has its code %s mapped', async (code, status, metadata) => {
    const error_map = { QUOTA: { code: 'out_of_credit', message: 'Pay first' } }
    const reply = replying({ status: 'error', error: { code, message: 'No' } }, 500)
    const { gateway, requests } = await overHttp('flat', reply, { error_map })
    expect(await gateway.call()).toMatchObject({ status, metadata })
    expect(requests).toHaveLength(1)
  })

  it('may have a default replaced', async () => {
    const reply = replying({ status: 'error', error: { code: 'TOOL_NOT_FOUND' } })
    const error_map = { TOOL_NOT_FOUND: { code: 'gone' } }
    const { gateway } = await overHttp('flat', reply, { error_map })
    expect((await gateway.call()).code).toBe('gone')
  })
})

describe.each(['1.0', 'flat'])('a %s child', (protocol) => {
  async function start(paperclip = {}) {
    const child = olderChild(protocol)
    return { child, gateway: await startGateway({ paperclip, agents: { worker: child.config } }) }
  }
  const inputOf = ({ data: { request } }: any) => request.payload.input ?? request.payload

  it('takes one request at a time, and each caller gets its own reply', async () => {
    const { gateway, child } = await start()
    const inputs = [60, 30, 0].map((after_ms) => ({ after_ms }))
    const replies = await Promise.all(inputs.map((input) => gateway.call({ input })))
    expect(replies.map(inputOf)).toEqual(inputs)
    expect(new Set(child.pids()).size).toBe(1)
  })

  it('is replaced on a cancel, and the run that was waiting needs no retry', async () => {
    const { gateway, child } = await start()
    const id = await gateway.start({ input: { behaviour: 'hang' } })
    await expect.poll(child.pids).toHaveLength(1)
    const next = await gateway.start()
    await gateway.cancel(id)
    const events = await gateway.journal(next)
    expect(names(events)).toEqual(['queued', 'started', 'completed'])
    expect(events[2].payload.data.pid).not.toBe(child.pids()[0])
  })

  it('has chatter, and a reply to another request, logged', async () => {
    const { gateway } = await start()
    const reply = (data: string, other?: string) =>
      protocol === 'flat'
        ? { type: 'result', payload: data, requestId: other }
        : v10({ status: 'success', data, metadata: { paperclip_id: other } })
    const lines = [
      'Loading',
      { type: 'error', msg: 'log' },
      reply('stale', newId()),
      reply('right'),
    ]
    expect((await gateway.call({ input: { lines } })).data).toBe('right')
    expect(gateway.logs.filter(({ stream }) => stream === 'stdout')).toHaveLength(3)
  })

  it('is replaced after a line past the limit', async () => {
    const { gateway } = await start({ max_message_bytes: 2000 })
    const big = await gateway.call({ input: { pad: 'x'.repeat(1880) } })
    expect(big.code).toBe('invalid_execution_flow')
    expect(names((await gateway.run()).events)).not.toContain('retrying')
  })
})

it("takes a string as a flat child's error", async () => {
  const gateway = await startGateway({ agents: { worker: olderChild('flat').config } })
  const { metadata } = await gateway.call({ input: { lines: [{ type: 'error', payload: 'No' }] } })
  expect(metadata).toMatchObject({ code: 'agent_error', error: 'No' })
})

it('refuses a 1.0 child that would wait for itself', async () => {
  const worker = { ...olderChild('1.0').config, may_call: ['worker'] }
  await expect(buildGateway({ agents: { worker } })).rejects.toThrow('one run at a time')
})
