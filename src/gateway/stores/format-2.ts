/** What the migrations of every store need to know of formats 1 and 2. */
import type { Failure } from '../../protocol/messages.js'
import type { RunState } from '../runs/run.js'

/** They kept a failure's code only in the journal. */
export const lacksFailureCode = (state: RunState): boolean =>
  state.status === 'failed' && state.failure_code === undefined

export function withFailureCode(state: RunState, lastChunk: string): RunState {
  const ending = lastChunk.slice(lastChunk.lastIndexOf('\n') + 1)
  return { ...state, failure_code: (JSON.parse(ending) as { payload?: Failure }).payload?.code }
}
