import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { DURABLE_RULES, RULES } from '../../../src/tooling/conformance/report.js'
import { missing } from '../../python/python.js'
import { serve } from '../../support/servers.js'
import {
  check,
  having,
  HTTP_ONLY,
  overHttp,
  overStdio,
  resultOf,
  SDKS,
  typescriptOverHttp,
} from './agents.js'

describe('the SDKs', () => {
  it.for(SDKS)('%s passes', async ([name, start, skipped], { skip }) => {
    if (missing && name.startsWith('Python')) skip(missing)
    const report = await check(await start(), { action: 'confirm', input: { count: 1 } })
    expect(report.results.filter(({ status }) => status === 'fail')).toEqual([])
    expect(having(report, 'skip')).toEqual([...skipped, ...DURABLE_RULES])
  })

  it('refuses a child run, and says why the result went unchecked', async () => {
    const logged = vi.spyOn(console, 'error').mockImplementation(() => {})
    onTestFinished(() => logged.mockRestore())
    const report = await check(await typescriptOverHttp(), { action: 'ring' })
    expect(logged.mock.calls[0]!.join()).toContain('no other agents to call')
    expect(report.ok).toBe(true)
    expect(resultOf(report, 'output').detail).toMatch(/^The action failed/)
  })
})

/** What each fault needs in order to show. A slow machine only makes it plainer. */
const NEEDS: Record<string, object> = {
  'handshake-time': { handshakeMs: 1 },
  heartbeat: { limits: { silenceMs: 100 } },
  concurrency: { input: { ms: 700 } },
  cancel: { input: { ms: 2000 }, limits: { stopMs: 1 } },
}

describe.each(['stdio', 'HTTP'])('on %s', (transport) => {
  const start = async (fault: string, resumable = false) =>
    transport === 'stdio' ? overStdio(fault) : overHttp(fault, resumable)
  const rules = Object.keys(RULES).filter(
    (rule) => !rule.startsWith('durable-') && (transport === 'HTTP' || !HTTP_ONLY.includes(rule)),
  )

  it.each(rules)('an agent that breaks %s fails that rule alone', async (rule) => {
    const report = await check(await start(rule, HTTP_ONLY.includes(rule)), NEEDS[rule])
    expect(having(report, 'fail')).toEqual([rule])
    expect(report.ok).toBe(false)
    expect(JSON.parse(resultOf(report, rule).frame!)).toMatchObject({ version: '1.2' })
    expect(JSON.stringify(report)).not.toContain('eyJhbGci')
  })

  it('passes an agent that takes every liberty', async () => {
    const report = await check(await start('terse'))
    expect(having(report, 'fail')).toEqual([])
    expect(having(report, 'skip')).toEqual(expect.arrayContaining(['seq', 'bad-input']))
    expect(resultOf(report, 'retry').status).toBe(transport === 'stdio' ? 'skip' : 'pass')
  })
})

it('runs no action but the given one, and reattaches without starting it again', async () => {
  const agent = await overHttp('none', true)
  const report = await check(agent)
  expect(having(report, 'fail')).toEqual([])
  expect(resultOf(report, 'reattach').status).toBe('pass')
  expect(agent.worked).toEqual(Array(7).fill('work'))
})

it('holds a resumable agent to numbering its events', async () => {
  expect(having(await check(await overHttp('terse', true)), 'fail')).toEqual(['seq'])
})

it.each([
  ['mute', 'handshake'],
  ['hang', 'ending'],
])('gives up on an agent that is %s', async (fault, rule) => {
  const report = await check(await overHttp(fault), { timeoutMs: 2000 })
  expect(resultOf(report, rule)).toMatchObject({
    status: 'fail',
    detail: expect.stringContaining('within 2000 ms'),
  })
})

it('shows what a server that is no agent replied', async () => {
  const url = await serve((_, res) => res.writeHead(401).end('Sign in'))
  const report = await check({ url })
  expect(resultOf(report, 'describe')).toMatchObject({ status: 'fail', frame: 'HTTP 401 Sign in' })
  expect(having(report, 'pass')).toEqual([])
})
