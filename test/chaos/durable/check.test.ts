import { expect, it } from 'vitest'
import { check } from './check.js'

const say = (text: string) => text.split(' ').map((word) => ['delta', { text: `${word} ` }])
const stored = (name: string) => ['paperclip_step', { name, status: 'completed' }]
const asked = ['input_required', { question_id: 'q', question: 'k/3' }]
const answered = ['answered', { question_id: 'q', value: 'yes' }]
const note = (what: string, name: string, attempt: number, token = `${name}-${attempt}`) =>
  what === 'given'
    ? { what, key: 'k', name, attempt, token }
    : { what, key: 'k', name, attempt, token, step_key: `key-${name}`, once: name === '1' }

/** A run whose agent was killed in one of its parallel steps, as parts that a test may damage. */
const sound = () => ({
  results: { 1: '1-1', '2a': '2a-1', '2b': '2b-2', '2c': '2c-1', 3: 'yes' } as any,
  first: [
    ...say('0:text 1:1 1:2'),
    stored('1'),
    ...say('2a:1 2b:1 2c:1 2c:2 2a:2'),
    stored('2c'),
    stored('2a'),
  ],
  text: '0:text 1:1 1:2 2a:1 2c:1 2c:2 2a:2 2b:1 2b:2 3:yes',
  second: [stored('2b'), asked, answered] as any[][],
  ending: undefined as any,
  answers: [{ question: 'k/3', value: 'yes' }],
  ledger: [
    ...['1', '2a', '2b', '2c'].map((name) => note('began', name, 1)),
    ...['1', '2c'].map((name) => note('given', name, 1)),
    ...['began', 'given'].map((what) => note(what, '2b', 2)),
  ] as any[],
  ids: ['a'],
})

function brokenBy(damage: (run: ReturnType<typeof sound>) => unknown): string[] {
  const run = sound()
  damage(run)
  const { first, text, second, results, answers, ledger } = run
  const ending = run.ending ?? ['completed', { data: { key: 'k', results } }]
  const events = [...first, ['retrying'], ...say(text), ...second, ending].map(
    ([event, payload = {}], at) => ({
      seq: at + 1,
      attempt: at < first.length ? 1 : 2,
      event,
      payload,
    }),
  )
  const parts = ['text', 'once', 'parallel', 'ask'].map((kind) => ({ kind }))
  const shared = { request: { input: { key: 'k', parts } }, acknowledged: true, refusals: [] }
  const runs = run.ids.map((id) => ({ id, ...shared, answers, live: events, stored: events }))
  return [...new Set(check({ runs, ledger } as any).map(({ rule }) => rule))]
}

it('accepts a run that began an unfinished step again', () => {
  expect(brokenBy(() => {})).toEqual([])
})

const edit = (from: string, to: string) => (run: any) => (run.text = run.text.replace(from, to))

it.each<[string, string, Parameters<typeof brokenBy>[0]]>([
  ['interrupted', 'such an ending', (run) => (run.ending = ['failed', { code: 'interrupted' }])],
  ['wrong_ending', 'another failure', (run) => (run.ending = ['failed', { code: 'timeout' }])],
  ['wrong_ending', 'a cancel that nobody sent', (run) => (run.ending = ['cancelled'])],
  ['step_repeated', 'a step in the journal', (run) => run.ledger.push(note('began', '2a', 2))],
  ['step_repeated', 'a step that was given', (run) => run.ledger.push(note('given', '2b', 1))],
  ['step_repeated', 'two starts in an attempt', (run) => run.ledger.push(note('began', '2b', 2))],
  ['once_twice', 'a second start', (run) => run.ledger.push(note('began', '1', 2))],
  ['answer_lost', 'one that is not stored', (run) => run.second.pop()],
  ['answer_lost', 'a question that comes again', (run) => run.second.push(asked)],
  ['answer_lost', 'two winners', (run) => run.answers.push({ question: 'k/3', value: 'no' })],
  [
    'answer_lost',
    'one that the handler missed',
    (run) => edit('yes', (run.results[3] = 'no'))(run),
  ],
  ['broken_text', 'text that is not restated', edit('0:text ', '')],
  ['broken_text', 'text that is sent again', edit('3:yes', '0:text 3:yes')],
  ['broken_text', "an unfinished step's text", edit('2a:1', '2a:1 2b:1')],
  ['broken_text', "a step's words out of order", edit('2c:1 2c:2', '2c:2 2c:1')],
  ['broken_text', 'parts out of order', edit('0:text 1:1', '1:1 0:text')],
  ['wrong_result', 'the result of a lost try', (run) => (run.results['2b'] = '2b-1')],
  ['wrong_result', "another step's result", (run) => (run.results['2a'] = '2c-1')],
  ['wrong_key', 'a key that changes', (run) => (run.ledger[2].step_key = 'other')],
  ['wrong_key', 'a key that two steps share', (run) => (run.ledger[0].step_key = 'key-2a')],
  ['wrong_journal', 'a step that it does not show', (run) => run.second.shift()],
  ['child_doubled', 'two runs of the same work', (run) => run.ids.push('b')],
  ['lost', 'work for a run that is not stored', (run) => run.ids.pop()],
])('reports %s for %s', (rule, _, damage) => {
  expect(brokenBy(damage)).toEqual([rule])
})
