/** Judges the history of a durable chaos run. It does no I/O, and shares no code with the gateway. */
import {
  checkDelivery,
  isEnding,
  textOf,
  type Event,
  type Finding,
  type RunRecord,
  type Violation,
} from '../check.js'
import { LANES, type Part, type Request } from './plan.js'

/** An agent's own record that a step's body began, or that the handler was given its result. */
export interface Note {
  what: 'began' | 'given'
  /** Names the piece of work, even if it were sent again under another id. */
  key: string
  name: string
  attempt: number
  /** What this run of the body returns. No other returns the same. */
  token: string
  step_key?: string
  once?: boolean
}

export interface History {
  runs: (Omit<RunRecord, 'request'> & { request: Request })[]
  ledger: Note[]
}

type Answer = NonNullable<RunRecord['answers']>[number]
/** By name: a step's token, `interrupted` or `caught`, or a question's answer. */
type Results = Record<string, string>

export function check({ runs, ledger }: History): Violation[] {
  const notes = groupBy(ledger, ({ key }) => key)
  // A child's question is answered by the caller of the run above it.
  const accepted = runs.flatMap(({ answers = [] }) => answers)
  const answers = groupBy(accepted, ({ question }) => question.split('/')[0])
  const doers = groupBy(runs, ({ request }) => request.input.key)
  const users = groupBy(ledger, ({ step_key }) => step_key)

  function* checkRun(run: History['runs'][number]): Generator<Finding> {
    const { key, parts } = run.request.input
    yield* checkDelivery(run)
    if (doers.get(key)![0] !== run) yield ['child_doubled', `another run did ${key} too`]
    const events = run.stored ?? []
    const { event, payload } = events.find(isEnding) ?? {}
    const results: Results | undefined = event === 'completed' ? payload.data.results : undefined

    if (event === 'failed') {
      const rule = payload.code === 'interrupted' ? 'interrupted' : 'wrong_ending'
      yield [rule, `it failed as ${payload.code}: ${payload.error}`]
    }
    if (results && payload.data.key !== key) yield ['wrong_ending', "it has another's result"]
    if (results) yield* checkText(textOf(events), parts, results)
    for (const [name, ofStep] of groupBy(notes.get(key) ?? [], ({ name }) => name)) {
      yield* checkStep(name, ofStep, events, results)
      const keys = new Set(ofStep.flatMap(({ step_key }) => step_key ?? []))
      const shared = users.get([...keys][0])?.some((one) => one.key !== key || one.name !== name)
      if (keys.size > 1 || shared) yield ['wrong_key', `step ${name} has no one key of its own`]
    }
    for (const [name, result] of Object.entries(results ?? {})) {
      if (parts[parseInt(name)].kind === 'ask' || ['interrupted', 'caught'].includes(result))
        continue
      if (notes.get(key)?.some((note) => note.name === name && note.token === result)) continue
      yield ['wrong_result', `no body of step ${name} returned ${result}`]
    }
    for (const answer of answers.get(key) ?? []) yield* checkAnswer(answer, events, results)
  }

  const lost = [...notes.keys()].filter((key) => !doers.has(key))
  return [
    ...runs.flatMap((run) =>
      [...checkRun(run)].map(([rule, detail]) => ({ rule, id: run.id, detail })),
    ),
    ...lost.map((id) => ({ rule: 'lost', id, detail: 'an agent began a run that is not stored' })),
  ]
}

/** A step counts as stored once the journal shows it, or its handler has been given its result. */
function* checkStep(
  name: string,
  notes: Note[],
  events: Event[],
  results?: Results,
): Generator<Finding> {
  const began = notes.filter(({ what }) => what === 'began')
  const given = notes.filter(({ what }) => what === 'given')
  const shown = events.filter(
    ({ event, payload }) => event === 'paperclip_step' && payload.name === name,
  )
  const attempts = began.map(({ attempt }) => attempt)
  const storedIn = Math.min(...[...given, ...shown].map(({ attempt }) => attempt!))
  const detail = `step ${name} began in attempts ${attempts.join(', ')}`

  if (began.length > 1 && began[0].once) yield ['once_twice', detail]
  else if (attempts.some((attempt, at) => attempt > storedIn || attempts.indexOf(attempt) < at)) {
    yield ['step_repeated', `${detail}, and was stored in ${storedIn}`]
  } else if (results && given.some(({ token }) => token !== results[name])) {
    yield ['wrong_result', `step ${name} gave a replay another result than its first pass`]
  }
  if (results && shown.length !== 1) {
    yield ['wrong_journal', `the journal shows step ${name} ${shown.length} times`]
  }
}

function* checkAnswer(
  { question, value }: Answer,
  events: Event[],
  results?: Results,
): Generator<Finding> {
  const asked = events.filter(
    ({ event, payload }) => event === 'input_required' && payload.question === question,
  )
  const answered = events.find(
    ({ event, payload }) =>
      event === 'answered' &&
      payload.value === value &&
      asked.some((one) => one.payload.question_id === payload.question_id),
  )
  const lost = (why: string): Finding => [
    'answer_lost',
    `${value} to ${question} got 200, and ${why}`,
  ]
  if (!answered) yield lost('is not in the journal')
  else if (asked.some(({ seq }) => seq > answered.seq)) yield lost('the question came again')
  else if (results && results[question.split('/')[1]] !== value)
    yield lost('the handler had another')
}

function* checkText(text: string, parts: Part[], results: Results): Generator<Finding> {
  const words = text.split(' ').slice(0, -1)
  // The words of parallel steps may mingle, but each step's keep their order.
  const nameOf = (word: string) => word.split(':')[0]
  const inOrder = words.every((word, at) => at === 0 || parseInt(words[at - 1]) <= parseInt(word))
  const sorted = words.toSorted(
    (a, b) => parseInt(a) - parseInt(b) || nameOf(a).localeCompare(nameOf(b)),
  )
  const expected = parts.flatMap((part, name) => wordsOf(part, String(name), results)).join(' ')
  if (inOrder && sorted.join(' ') === expected && text.length === text.lastIndexOf(' ') + 1) return
  yield ['broken_text', `its text is "${text}", not "${expected} "`]
}

function wordsOf(part: Part, name: string, results: Results): string[] {
  const body = (step: string) => [`${step}:1`, `${step}:2`]
  switch (part.kind) {
    case 'text':
      return [`${name}:text`]
    case 'step':
      return body(name)
    case 'once':
      return results[name] === 'interrupted' ? [`${name}:interrupted`] : body(name)
    case 'throws':
      return [...body(name), `${name}:caught`]
    case 'parallel':
      return LANES.flatMap((lane) => body(name + lane))
    case 'ask':
      return [`${name}:${results[name]}`]
    case 'call':
      return [`${name}:${part.child.input.key}`]
    default:
      return []
  }
}

function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>()
  for (const item of items) {
    if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item])
  }
  return groups
}
