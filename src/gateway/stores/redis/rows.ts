/** Between what Redis holds and what the gateway works with. */
import type { RunHeader, RunState, Signals } from '../../runs/run.js'
import type { Numbered } from '../paging.js'

type Field = string | null | undefined
/** After the state come the fields of `SIGNAL_FIELDS`. */
export type Row = [n: string, header: string, state: string, ...signals: Field[]]
export const SIGNAL_FIELDS = ['cancel', 'answer', 'nudges', 'child_asked']
export const ROW_FIELDS = ['n', 'header', 'state', ...SIGNAL_FIELDS]

export const toSignals = ([cancel, answer, nudges, childAsked]: Field[]): Signals => ({
  cancel: cancel ? (JSON.parse(cancel) as Signals['cancel']) : undefined,
  answer: answer ? (JSON.parse(answer) as Signals['answer']) : undefined,
  nudges: nudges ? Number(nudges) : undefined,
  child_asked: childAsked ? Number(childAsked) : undefined,
})

export const toRun = ([n, header, state, ...signals]: Row): Numbered => ({
  n: Number(n),
  header: JSON.parse(header) as RunHeader,
  state: JSON.parse(state) as RunState,
  signals: toSignals(signals),
})

/** A time as the score of a sorted set, which Lua can read too. */
export const toScore = (time: number): string => (time === Infinity ? 'inf' : String(time))

export const fromScore = (score: Field): number =>
  !score || score === 'inf' ? Infinity : Number(score)
