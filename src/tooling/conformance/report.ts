/** The rules, and what was found of each. */
import { redactScopeTokens } from '../../gateway/runs/scope-tokens.js'
import { clip } from '../../protocol/json.js'

const MAX_FRAME = 2_000

export const RULES = {
  describe: 'Answer "describe" with a valid contract.',
  messages: 'Send 1.2 envelopes with known fields, addressed to their run.',
  handshake: 'Answer a request with one handshake, before any event.',
  'handshake-time': 'Send the handshake by its deadline.',
  'event-order': 'Send "started" once, then the work\'s events, then the last one.',
  'event-schema': 'Send only built-in and declared events, each fitting its schema.',
  seq: 'If you number events, count from 1 with no gap. If resumable or durable, number them all.',
  questions: 'Give each question a new id, and take its answer.',
  ending: 'End a run with "completed" or "failed".',
  output: "Give a result that fits the action's output schema.",
  heartbeat: 'If resumable, write a blank line every 5 s.',
  'bad-input': 'Reject input that breaks the contract, as invalid_payload.',
  'unknown-action': 'Reject an unknown action, as tool_unavailable.',
  'unknown-version': 'Reject an unknown version, as unsupported_version.',
  'bad-token': 'Reject a token that another secret signed, as unauthorized.',
  'failure-shape': 'Give a failure its "error", and its other fields their types.',
  retry: "Copy the request's attempt number.",
  concurrency: 'Keep reading while you work, and keep runs apart.',
  cancel: 'Take a cancel and its repeats, and stop the work.',
  'early-cancel': 'Reject a request whose cancel came first.',
  reattach: 'If resumable, work on after a break, and go on from resume_after.',
  'reattach-unknown': 'If resumable, reject resume_after for a run you lack, as unknown_run.',
  'durable-mismatch': 'If durable, reject a request without "durable", as durable_mismatch.',
  'durable-records': 'If durable, take every page of records before you send "started".',
  'durable-ack': 'If durable, go on from a step only once it is stored.',
  'durable-replay': 'If durable, run no stored step again, and send no event twice.',
  'durable-once': 'If durable, fail a step that an earlier attempt left started.',
  'durable-park': "If durable, park while you only wait, and wake by the gateway's clock.",
} as const

export type Rule = keyof typeof RULES

export const DURABLE_RULES = (Object.keys(RULES) as Rule[]).filter((rule) =>
  rule.startsWith('durable-'),
)

export const DECLINED = 'The agent declined the run.'

/** `what` completes "The agent …". */
export interface Fault {
  rule: Rule
  what: string
  frame?: unknown
  /** The message that the agent was replying to. */
  sent?: unknown
}

export interface Result {
  rule: Rule
  requires: string
  status: 'pass' | 'fail' | 'skip'
  detail?: string
  sent?: string
  frame?: string
}

export class Findings {
  readonly #results = new Map<Rule, Result>()

  get failed(): boolean {
    return [...this.#results.values()].some(({ status }) => status === 'fail')
  }

  pass(rule: Rule, detail?: string): void {
    this.#note(rule, { status: 'pass', detail })
  }

  skip(rule: Rule, detail: string): void {
    this.#note(rule, { status: 'skip', detail })
  }

  fail({ rule, what, sent, frame }: Fault): void {
    const detail = `The agent ${clip(redactScopeTokens(what), 1000)}.`
    this.#note(rule, { status: 'fail', detail, sent: show(sent), frame: show(frame) })
  }

  /** Every rule, in order. */
  list(): Result[] {
    const detail = 'Not reached, because of a failure.'
    return (Object.keys(RULES) as Rule[]).map(
      (rule) => this.#results.get(rule) ?? { rule, requires: RULES[rule], status: 'skip', detail },
    )
  }

  /** A rule's first failure stands. */
  #note(rule: Rule, result: Omit<Result, 'rule' | 'requires'>): void {
    if (this.#results.get(rule)?.status === 'fail') return
    this.#results.set(rule, { rule, requires: RULES[rule], ...result })
  }
}

function show(frame: unknown): string | undefined {
  if (frame === undefined) return undefined
  try {
    const text = typeof frame === 'string' ? frame : JSON.stringify(frame)
    return clip(redactScopeTokens(text), MAX_FRAME)
  } catch {
    return '(nested too deeply to show)'
  }
}
