import { describe, expect, it } from 'vitest'
import { jwt, login } from '../auth/rig.js'
import { legacy, modern, post, REVISIONS, startBridge, textOf } from './mcp-clients.js'

const accept = (content: object) => ({ action: 'accept', content })
const flat = { type: 'object', properties: { ok: { type: 'boolean' } }, required: ['ok'] }
const nested = { type: 'object', properties: { to: { type: 'object' } } }

describe.each(REVISIONS)('a question to a client of MCP $revision', ({ connect }) => {
  it('is a form, whatever its schema, as often as the agent asks', async () => {
    const rounds = [
      { schema: flat, fields: flat.properties, content: { ok: true }, value: { ok: true } },
      { schema: { type: 'boolean' }, fields: { answer: { type: 'boolean' } }, value: false },
      { fields: { answer: { type: 'string' } }, value: 'yes' },
      {
        schema: nested,
        fields: { answer: { type: 'string', description: expect.stringContaining('JSON') } },
        content: { answer: '{"to":{}}' },
        value: { to: {} },
      },
    ]
    const { gateway, agent } = await startBridge((attempt) => attempt.begin())
    const forms: any[] = []
    const elicit = (form: any) => {
      const { content, value } = rounds[forms.push(form) - 1]!
      return accept(content ?? { answer: value })
    }
    const calling = (await connect(gateway.url, { elicit })).call()
    const attempt = await agent.attempt()
    for (const [index, { schema, fields, value }] of rounds.entries()) {
      attempt.ask(`q${index}`, schema)
      await expect.poll(() => agent.answers[index]?.value).toEqual(value)
      expect(forms[index].message).toBe('Go ahead?')
      expect(forms[index].requestedSchema.properties).toEqual(fields)
    }
    attempt.complete('done')
    expect(textOf(await calling)).toBe('done')
    expect(agent.attempts).toHaveLength(1)
  })

  it.each([
    ['the user declines', () => ({ action: 'decline' }), 'its question was declined'],
    ['the client has no forms', undefined, 'asked "Go ahead?", and this MCP client does not'],
  ])('cancels the run if %s', async (_, elicit, text) => {
    const { gateway, agent } = await startBridge((attempt) => attempt.begin().ask())
    const result = await (await connect(gateway.url, { elicit })).call()
    expect(result.isError).toBe(true)
    expect(textOf(result)).toContain(text)
    await expect.poll(() => agent.cancels).toHaveLength(1)
  })
})

describe('MCP 2026-07-28', () => {
  it('asks again, and says why, when an answer does not fit', async () => {
    const schema = { type: 'integer', multipleOf: 2 }
    const { gateway, agent } = await startBridge((attempt) => attempt.begin().ask('q1', schema))
    const messages: string[] = []
    const elicit = ({ message }: any) => accept({ answer: messages.push(message) })
    const calling = (await modern(gateway.url, { elicit })).call()
    await expect.poll(() => agent.answers).toMatchObject([{ value: 2 }])
    expect(messages[1]).toMatch(/^Go ahead\?\n\nThe answer does not fit/)
    agent.attempts[0]!.complete('done')
    expect(textOf(await calling)).toBe('done')
  })

  it("refuses a requestState that is malformed, or another user's", async () => {
    const { gateway, agent } = await startBridge((attempt) => attempt.begin().ask(), {
      auth: { jwt },
    })
    const send = async (sub: string, more: object = {}): Promise<any> => {
      const { client } = await modern(gateway.url, { headers: await login({ sub }), elicit() {} })
      return client.callTool({ name: 'worker__work', ...more }, { allowInputRequired: true })
    }
    const { requestState } = await send('ada')
    const inputResponses = { q1: accept({ answer: 'yes' }) }
    await expect(send('bob', { requestState, inputResponses })).rejects.toThrow('names no run')
    await expect(send('ada', { requestState: 'x', inputResponses })).rejects.toThrow('names no run')
    expect(agent.answers).toEqual([])
  })

  it('does not give a late answer to the question of a later attempt', async () => {
    const { gateway, agent } = await startBridge((attempt) => attempt.begin().ask(), {
      work: { idempotent: true },
    })
    const elicit = async () => {
      if (agent.attempts.length > 1) return accept({ answer: 'fresh' })
      const retry_strategy = { type: 'exponential_backoff', base_delay_ms: 1 }
      agent.attempts[0]!.fail({ retryable: true, retry_strategy })
      const { paperclip_id } = (await agent.attempt(1)).request
      await gateway.reaches(paperclip_id, { status: 'input_required', attempt: 2 })
      return accept({ answer: 'late' })
    }
    const calling = (await modern(gateway.url, { elicit })).call()
    await expect.poll(() => agent.answers).toMatchObject([{ value: 'fresh' }])
    agent.attempts[1]!.complete()
    await calling
  })
})

describe('MCP 2025-11-25', () => {
  it('cancels the run, and says why, when an answer does not fit', async () => {
    const schema = { type: 'integer', multipleOf: 2 }
    const { gateway } = await startBridge((attempt) => attempt.begin().ask('q1', schema))
    const mcp = await legacy(gateway.url, { elicit: () => accept({ answer: 1 }) })
    expect(textOf(await mcp.call())).toContain('The answer does not fit')
  })

  it("ignores another user's reply, and closes a form that was answered elsewhere", async () => {
    const { gateway, agent } = await startBridge((attempt) => attempt.begin().ask(), {
      auth: { jwt },
    })
    const headers = await login()
    let form: AbortSignal | undefined
    const elicit = (_: unknown, signal: AbortSignal) => new Promise(() => (form = signal))
    const mcp = await legacy(gateway.url, { headers, elicit })
    const calling = mcp.call()
    await expect.poll(() => form).toBeDefined()
    const { paperclip_id } = agent.attempts[0]!.request
    const { last_seq } = (await gateway.get(`/runs/${paperclip_id}`, headers)).body
    const reply = (answer: string) => ({
      id: `${paperclip_id}:${last_seq}`,
      result: accept({ answer }),
    })
    await post(gateway.url, reply('bob'), { ...(await login({ sub: 'bob' })), ...mcp.session })
    await post(gateway.url, reply('ada'), { ...headers, ...mcp.session })
    await expect.poll(() => agent.answers).toMatchObject([{ value: 'ada' }])
    await expect.poll(() => form!.aborted).toBe(true)
    agent.attempts[0]!.complete('done')
    expect(textOf(await calling)).toBe('done')
  })
})
