/** Readings of a stored run, in the shapes of the wire. */
import { errorPayload, failure } from '../../protocol/failures.js'
import { addUsage } from '../../protocol/fold.js'
import type {
  Question,
  ResponsePayload,
  RunEvent,
  RunSnapshot,
  Usage,
} from '../../protocol/messages.js'
import { hasEnded, type Entry, type Run, type RunKey, type RunState } from './run.js'
import type { RunStore } from '../stores/store.js'
import { cancelTracebackId } from './traceback.js'

const PAYLOAD = '"payload":'

const iso = (time: number): string => new Date(time).toISOString()

export const usageOf = ({ spent }: RunState): Usage | undefined =>
  spent?.reduce<Usage | undefined>(addUsage, undefined)

/** The snapshot without its input and response. */
export function summaryOf({ header, state }: Pick<Run, 'header' | 'state'>): RunSnapshot {
  return {
    paperclip_id: header.id,
    agent_id: header.agent_id,
    action: header.action,
    status: state.status,
    attempt: state.attempt,
    last_seq: state.last_seq,
    created_at: iso(header.created_at),
    user_id: header.user,
    session_id: header.session_id,
    conversation_id: header.turn?.conversation_id,
    parent_id: header.parent?.id,
    rerun_of: header.rerun_of?.id,
    schedule: header.schedule,
    wake_at: state.parked?.wake_at && state.sleep ? iso(state.parked.wake_at) : undefined,
    ended_at: state.ended_at === undefined ? undefined : iso(state.ended_at),
    failure_code: state.failure_code,
    partial: state.partial,
    usage: usageOf(state),
  }
}

/** The response that a `completed` event holds. */
export function resultOf(ending: Entry): ResponsePayload {
  return (JSON.parse(ending.json) as { payload: ResponsePayload }).payload
}

/** A run's events after `after`, up to and with `through`. They stop short if the run is erased. */
export async function* readJournal(
  store: RunStore,
  run: RunKey,
  after: number,
  through: number,
): AsyncIterable<Entry[]> {
  while (after < through) {
    const page = await store.read(run, after)
    yield page.filter(({ seq }) => seq <= through)
    after = page.at(-1)?.seq ?? through
  }
}

/** The question that the event at `seq` asks. */
export async function readQuestion(
  store: RunStore,
  run: RunKey,
  seq: number,
): Promise<Question | undefined> {
  const [entry] = await store.read(run, seq - 1)
  return entry && (JSON.parse(entry.json) as { payload: Question }).payload
}

/** The response of a run that has ended. */
export async function readResponse(
  store: RunStore,
  run: Run,
): Promise<ResponsePayload | undefined> {
  const { header, state } = run
  const [entry] = hasEnded(run) ? await store.read(header, state.last_seq - 1) : []
  if (!entry) return undefined
  return entry.event === 'completed' ? resultOf(entry) : errorOf(run, entry)
}

/** The same as JSON, from the run's ending. A result may be large, so it is cut out and not parsed. */
export function responseText(run: Pick<Run, 'header' | 'state'>, ending: Entry): string {
  if (ending.event !== 'completed') return JSON.stringify(errorOf(run, ending))
  const { json } = ending
  return json.slice(json.indexOf(PAYLOAD) + PAYLOAD.length, json.lastIndexOf(',"timestamp":'))
}

/** The response that a `cancelled` event stands for. It needs nothing from the store. */
export function cancelledResponse(header: RunKey, ending: Entry): ResponsePayload {
  const ended_at = Date.parse((JSON.parse(ending.json) as RunEvent).timestamp)
  return errorOf({ header, state: { ended_at } }, ending)
}

function errorOf(
  { header, state }: { header: RunKey; state: Pick<RunState, 'ended_at' | 'metadata'> },
  entry: Entry,
): ResponsePayload {
  const ending = JSON.parse(entry.json) as RunEvent & { event: 'failed' | 'cancelled' }
  const execution_time_ms = state.ended_at! - header.created_at
  const metadata = { paperclip_id: header.id, execution_time_ms, ...state.metadata }
  if (ending.event === 'failed') return errorPayload(ending.payload, metadata)
  const { reason } = ending.payload
  const cancelled = failure('cancelled', `The run was cancelled${reason ? `: ${reason}` : '.'}`)
  const traceback_id = cancelTracebackId(header.id, state.ended_at!)
  return errorPayload({ ...cancelled, traceback_id }, metadata)
}
