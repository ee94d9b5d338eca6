import { describe, expect, it } from 'vitest'
import { ScopeTokens } from '../../../src/gateway/runs/scope-tokens.js'
import { newPaperclipId } from '../../../src/protocol/names.js'
import { DURABLE_RULES } from '../../../src/tooling/conformance/report.js'
import { missing } from '../../python/python.js'
import { check, having, here, resultOf, SDKS, SECRET } from './agents.js'

const REFUND = { action: 'refund', input: { total: 42 }, answer: () => true }

describe('the SDKs', () => {
  it.for(SDKS)('%s passes, with a sleep of days', async ([name, start, skipped], { skip }) => {
    if (missing && name.startsWith('Python')) skip(missing)
    const report = await check(await start(), { ...REFUND, limits: { stopMs: 500 } })
    expect(report.results.filter(({ status }) => status === 'fail')).toEqual([])
    expect(having(report, 'skip')).toEqual(skipped)
  })

  it.for(SDKS.filter(([name]) => name.endsWith('HTTP')))(
    '%s tells a gateway from before durable runs why it runs nothing',
    async ([name, start], { skip }) => {
      if (missing && name.startsWith('Python')) skip(missing)
      const { url } = (await start()) as { url: string }
      const post = (type: string, payload: object) =>
        fetch(url, {
          method: 'POST',
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify({ version: '1.2', type, payload }),
        })
      const { agent_id } = (await (await post('describe', {})).json()).payload
      const address = { agent_id, action: 'refund', paperclip_id: newPaperclipId(), attempt: 1 }
      const tokens = await ScopeTokens.open({ set: async (_name, value) => value })
      const context = { scope_token: tokens.sign({ ...address, user_id: 'local' }, SECRET) }
      const meta = { timeout_ms: 30_000 }
      const reply = await post('request', { ...address, input: REFUND.input, context, meta })

      // The whole reply is one message, so no event follows it.
      expect((await reply.json()).payload).toMatchObject({
        status: 'rejected',
        failure: {
          code: 'durable_mismatch',
          error: expect.stringMatching(/^"refund" is durable.* gateway/),
        },
      })
    },
  )
})

describe('an agent with no SDK', () => {
  const checkWith = (fault: string, settings?: object) =>
    check(
      { command: [process.execPath, here('hand-written-durable.js'), fault] },
      { ...REFUND, scopeSecret: undefined, limits: { stopMs: 1 }, ...settings },
    )

  it('passes every durable rule', async () => {
    const report = await checkWith('none')
    expect(having(report, 'fail')).toEqual([])
    expect(having(report, 'pass')).toEqual(
      expect.arrayContaining([...DURABLE_RULES, 'questions', 'output', 'retry', 'concurrency']),
    )
  })

  it.each([
    ['trusting', 'durable-mismatch', 'accepted the request'],
    ['final', 'durable-mismatch', '"retryable"'],
    ['hasty', 'durable-records', 'before the last of its 3 records'],
    ['impatient', 'durable-ack', 'before it heard that "load" was stored'],
    ['forgetful', 'durable-replay', 'ran the step "load" again'],
    ['nagging', 'durable-replay', 'asked question "Refund 42?" again'],
    ['repetitive', 'durable-replay', 'came before its last stored record'],
    ['repeats-paperclip_tool', 'durable-replay', 'sent a "paperclip_tool" again'],
    ['repeats-paperclip_usage', 'durable-replay', 'sent a "paperclip_usage" again'],
    ['no-checkpoint', 'durable-replay', 'sent before it parked'],
    ['twice', 'durable-once', 'the step "pay"'],
    ['sleepless', 'durable-park', 'did not park the run within 3000 ms'],
    ['own-clock', 'durable-park', 'a time that had passed'],
    ['seq', 'seq', 'it is durable'],
    ['retry', 'retry', 'could wake none of its runs'],
  ])('with the fault "%s" fails %s alone', async (fault, rule, detail) => {
    const report = await checkWith(fault, { timeoutMs: fault === 'sleepless' ? 3000 : undefined })
    expect(having(report, 'fail')).toEqual([rule])
    expect(resultOf(report, rule).detail).toContain(detail)
  })
})
