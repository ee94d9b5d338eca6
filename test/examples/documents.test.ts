import { runAction } from 'paperclip-protocol/testing'
import { expect, it } from 'vitest'
import { agent } from '../../examples/documents/agent.js'

const run = (action: any, input: any, options?: any): Promise<any> =>
  runAction(agent, action, input, options)
const compare = async (before: string, after: string) =>
  (await run('compare_contracts', { before: { text: before }, after: { text: after } })).response
    .data

const TERMS =
  '1. Payment\nThe buyer pays within 30 days.\n\n2. Termination\nEither party may terminate.'
const LEASE =
  '第一条 租金\n乙方应于每月五日前支付租金三千元。\n第二条 争议\n双方的争议提交北京仲裁委员会仲裁。'

it('traces the clauses of GPL-2.0 into GPL-3.0', async () => {
  const { response, text } = await run('compare_contracts', {
    before: { document_id: 'GPL-2.0' },
    after: { document_id: 'gpl-3.0' },
  })
  const of = (change: string) =>
    response.data.differences.filter((one: any) => one.change === change)
  expect(of('added').map(({ after }: any) => after.title)).toEqual(
    expect.arrayContaining(['Patents', 'Use with the GNU Affero General Public License']),
  )
  expect(of('removed').map(({ before }: any) => before.number)).toEqual(['8', '10'])
  expect(of('changed').map(({ before, after }: any) => `${before.number}>${after.number}`)).toEqual(
    expect.arrayContaining([
      '1>4',
      '2>5',
      '3>6',
      '4>8',
      '5>9',
      '6>10',
      '7>12',
      '9>14',
      '11>15',
      '12>16',
    ]),
  )
  expect(text).toContain('changed 8 Termination (was 4)')
})

it('names the words that changed, in English and Chinese', async () => {
  expect((await compare(TERMS, TERMS.replace('30', '60'))).differences).toMatchObject([
    {
      after: { excerpt: 'The buyer pays within 60 days.' },
      words_removed: ['30'],
      words_added: ['60'],
    },
  ])
  expect((await compare(LEASE, LEASE.replace('北京', '上海'))).differences).toMatchObject([
    { after: { number: '第二条', title: '争议' }, words_removed: ['北京'], words_added: ['上海'] },
  ])
})

it('sees no change in a BOM, CRLF, wrapping or new numbers', async () => {
  const saved =
    '\ufeff' + TERMS.replace('2.', '7.').replace('pays ', 'pays\n').replaceAll('\n', '\r\n')
  expect((await compare(TERMS, saved)).summary).toBe(
    'Clauses: 0 changed, 0 added, 0 removed, 2 unchanged.',
  )
})

it('extracts clauses by topic', async () => {
  const apache = await run('extract_clauses', { document_id: 'Apache-2.0', topic: 'patents' })
  expect(apache.response.data.clauses).toMatchObject([
    { number: '3', title: 'Grant of Patent License' },
    { number: '4', title: 'Redistribution' },
  ])
  const lease = await run('extract_clauses', { text: LEASE, topic: 'payment' })
  expect(lease.response.data.clauses).toMatchObject([{ number: '第一条', title: '租金' }])
})

it.each([10, 25.5, 200, 2000])('streams a summary of at most %d characters', async (max_length) => {
  for (const source of [{ document_id: 'GPL-3.0' }, { text: LEASE }]) {
    const { response, text } = await run('summarize_document', { ...source, max_length })
    expect(response.data.summary).toBe(text)
    expect(text.length).toBeGreaterThan(3)
    expect(text.length).toBeLessThanOrEqual(max_length)
  }
})

it.each([
  ['one word', 'a'.repeat(500_000)],
  ['unbroken Chinese', '合同'.repeat(250_000)],
  ['short lines', 'a b\n'.repeat(125_000)],
  ['spaces', `a${' '.repeat(499_000)}b`],
])('summarizes the largest text made of %s', async (_, text) => {
  expect((await run('summarize_document', { text })).response.status).toBe('success')
})

it.each([
  [{ document_id: 'GPLv3' }, 'GPL-3.0'],
  [{ document_id: '../package' }, 'There is no document'],
  [{ text: ' \n' }, 'empty'],
  [{}, 'exactly one of "text", "file" and "document_id"'],
  [{ text: 'a'.repeat(500_001) }, 'text'],
  [{ text: '1. A.\n'.repeat(2001) }, 'more than 2000 clauses'],
])('refuses bad input %#', async (input, cause) => {
  const { metadata } = (await run('summarize_document', input)).response
  expect(metadata).toMatchObject({ code: 'invalid_payload', error: expect.stringContaining(cause) })
})

it('stops when it is cancelled', async () => {
  const stop = new AbortController()
  const { events, text } = await run(
    'compare_contracts',
    { before: { text: TERMS }, after: { text: LEASE } },
    {
      signal: stop.signal,
      onEvent: ({ event }: any) => event === 'document_parsed' && stop.abort(),
    },
  )
  expect([events.at(-1).event, text]).toEqual(['cancelled', ''])
})
