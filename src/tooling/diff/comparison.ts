/** What the parts of a comparison share. */
import type { Schema } from './graph.js'

export interface Fault {
  path: string[]
  message: string
  /** A lenient comparison lets it pass. */
  isWarning?: boolean
}

/**
 * A comparison asks whether all that is `sent` is `taken`. Of an input, the old schema is sent and
 * the new one is taken. Of an output or event, it is the other way round.
 */
export interface Comparison {
  readonly side: 'input' | 'output'
  /** Assume that callers send an open input only the fields that it names. */
  readonly lenient: boolean
  compare(sent: readonly Schema[], taken: readonly Schema[]): Fault[]
}

/** One fault, in the words for each side. */
export const fault = ({ side }: Comparison, input: string, output: string): Fault[] => [
  { path: [], message: side === 'input' ? input : output },
]

/** The fault of a rule, such as "be at most 5", that is taken for granted but was not given. */
export const unmet = (comparison: Comparison, rule: string): Fault[] =>
  fault(comparison, `must now ${rule}`, `is no longer sure to ${rule}`)

export const under = (step: string, faults: Fault[]): Fault[] =>
  faults.map((each) => ({ ...each, path: [step, ...each.path] }))
