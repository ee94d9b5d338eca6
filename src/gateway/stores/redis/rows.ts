/** Between what Redis holds and what the gateway works with. */
import type { RunHeader, RunState, Signals } from '../../runs/run.js'
import type { Numbered } from '../paging.js'

type Field = string | null | undefined
export type Row = [n: string, header: string, state: string, cancel: Field, answer: Field]
export const ROW_FIELDS = ['n', 'header', 'state', 'cancel', 'answer']

export const toSignals = (cancel: Field, answer: Field): Signals => ({
  cancel: cancel ? (JSON.parse(cancel) as Signals['cancel']) : undefined,
  answer: answer ? (JSON.parse(answer) as Signals['answer']) : undefined,
})

export const toRun = ([n, header, state, cancel, answer]: [...Row, ...unknown[]]): Numbered => ({
  n: Number(n),
  header: JSON.parse(header) as RunHeader,
  state: JSON.parse(state) as RunState,
  signals: toSignals(cancel, answer),
})

/** A time as the score of a sorted set, which Lua can read too. */
export const toScore = (time: number): string => (time === Infinity ? 'inf' : String(time))

export const fromScore = (score: Field): number =>
  !score || score === 'inf' ? Infinity : Number(score)
