import { describe, expect, it } from 'vitest'
import { closesQuestion, fold, initialSummary, openQuestion } from '../../src/protocol/fold.js'
import type { RunEvent } from '../../src/protocol/messages.js'

type Step = [event: string, payload?: object]

const after = (...steps: Step[]) =>
  steps
    .map(([event, payload = {}]) => ({ event, payload }) as RunEvent)
    .reduce(fold, initialSummary('id'))

const question = { question_id: 'q', question: 'Go on?' }
const asking: Step[] = [
  ['started'],
  ['delta', { text: 'Hel' }],
  ['delta', { text: 'Hm', channel: 'reasoning' }],
  ['progress', { percent: 10, message: 'Reading' }],
  ['input_required', question],
  ['delta', { text: 'lo' }],
  ['progress', { percent: 20 }],
]

describe('fold', () => {
  it('joins each channel, merges progress, and keeps a question open meanwhile', () => {
    expect(after(...asking)).toEqual({
      paperclip_id: 'id',
      attempt: 1,
      status: 'input_required',
      question,
      text: 'Hello',
      reasoning: 'Hm',
      parts: [
        { type: 'text', text: 'Hel' },
        { type: 'reasoning', text: 'Hm' },
        { type: 'text', text: 'lo' },
      ],
      progress: { percent: 20, message: 'Reading' },
    })
  })

  it('discards all of an attempt at a retry', () => {
    const fresh = { ...initialSummary('id'), status: 'queued', attempt: 2 }
    expect(after(...asking, ['retrying', { attempt: 2 }])).toEqual(fresh)
  })

  it('keeps the text beside the result', () => {
    const result = { status: 'partial', data: { n: 1 }, metadata: {} }
    expect(after(...asking, ['completed', result])).toMatchObject({
      status: 'completed',
      partial: true,
      data: { n: 1 },
      text: 'Hello',
    })
  })

  it('ignores events and channels that it does not know', () => {
    const unknown: Step[] = [['found'], ['delta', { text: 'x', channel: 'status' }]]
    expect(after(...asking, ...unknown)).toEqual(after(...asking))
  })

  it.each(['answered', 'retrying', 'completed', 'failed', 'cancelled', 'progress', 'found'])(
    'agrees with closesQuestion about %s',
    (event) => {
      const open = openQuestion(after(...asking, [event]))
      expect(open).toEqual(closesQuestion({ event }) ? undefined : question)
    },
  )
})
