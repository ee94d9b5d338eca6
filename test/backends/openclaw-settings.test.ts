import { describe, expect, it } from 'vitest'
import { contractFor } from '../../src/gateway/backends/openclaw/contract.js'
import { RedactedStream } from '../../src/gateway/backends/openclaw/redaction.js'
import { openclawSettings } from '../../src/gateway/backends/openclaw/settings.js'

const read = (settings: object) =>
  openclawSettings.safeParse({
    type: 'openclaw',
    url: 'http://127.0.0.1:1',
    token: 't',
    ...settings,
  })

describe('openclaw settings', () => {
  it.each([
    ['ws://127.0.0.1:1', 'http://127.0.0.1:1/'],
    ['wss://claw.example/inner', 'https://claw.example/inner/'],
    ['http://127.0.0.1:1/', 'http://127.0.0.1:1/'],
  ])('reads the address %s', (url, expected) => {
    expect(read({ url }).data?.url).toBe(expected)
  })

  it.each([
    [{ url: '127.0.0.1:18789' }, /http:\/\//],
    [{ token: '' }, /gateway\.auth\.token/],
    [{ token: 'abc\r\n' }, /gateway\.auth\.token/],
    [{ tools: 'web_search' }, /a list/],
    [{ tools: ['*'] }, /one tool/],
    [{ tools: ['chat'] }, /"chat"/],
    [{ tools: ['a-b', 'a_b'] }, /different action name/],
  ])('refuses %j', (settings, message) => {
    expect(read(settings).error?.issues[0]?.message).toMatch(message)
  })

  it('gives each tool a valid action name', () => {
    expect(Object.keys(contractFor(['Docs.get-page']).actions)).toEqual(['chat', 'docs_get_page'])
  })
})

it('redacts a streamed token wherever the pieces are cut', () => {
  const text = 'aab-7 then ab-7ab-7, and ab-'
  for (let size = 1; size <= text.length; size++) {
    const stream = new RedactedStream('ab-7')
    const pieces = text.match(new RegExp(`.{1,${size}}`, 'g'))!.map((piece) => stream.push(piece))
    expect(pieces.join('') + stream.end()).toBe(text.replaceAll('ab-7', '[redacted]'))
  }
})
