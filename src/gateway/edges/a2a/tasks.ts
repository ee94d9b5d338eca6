/** The tasks of one agent that one caller may see. Each is read afresh from its run's journal. */
import { setImmediate as nextTurn } from 'node:timers/promises'
import {
  TaskState,
  type ListTasksRequest,
  type ListTasksResponse,
  type StreamResponse,
  type Task,
} from '@a2a-js/sdk'
import { refusal } from '../../../protocol/failures.js'
import { clip } from '../../../protocol/json.js'
import type { RunSnapshot, RunStatus } from '../../../protocol/messages.js'
import { PAPERCLIP_ID } from '../../../protocol/names.js'
import { isSlowToParse, journalOf } from '../dialect.js'
import type { Call } from '../http/call.js'
import { STATES, TaskReading } from './task.js'

const MAX_PAGE_SIZE = 100
/** A store keeps no count, so `totalSize` costs a listing, which stops here. */
const MAX_COUNTED = 1000

export async function findRun(call: Call, id: string): Promise<RunSnapshot> {
  const { site, caller, params } = call
  if (!id) throw refusal('invalid_request', 'Give the id of a task.')
  const run = PAPERCLIP_ID.test(id) ? await site.service.summary(caller, id) : undefined
  if (!run || run.agent_id !== params.agent_id) {
    throw refusal('unknown_run', `This agent has no task ${clip(id)}.`)
  }
  call.paperclip_id = id
  return run
}

/** The task as it stood when `run` was read. With `after`, it lacks what came up to that event. */
export async function readTask(call: Call, run: RunSnapshot, after = 0): Promise<TaskReading> {
  const reading = new TaskReading(run, after)
  await readUntil(call, reading, () => reading.seq >= run.last_seq)
  return reading
}

/** Reads on to a place that the journal is known to have reached. */
export async function readUntil(
  { site, caller }: Call,
  reading: TaskReading,
  reached: () => boolean,
): Promise<void> {
  if (reached()) return
  for await (const entries of (await site.service.watch(caller, reading.id, reading.seq)) ?? []) {
    for (const entry of entries) {
      reading.read(entry)
      if (reached()) return
    }
  }
}

/** The task and then its updates, until it ends, the client leaves, or `enough` says so. */
export async function* follow(
  call: Call,
  reading: TaskReading,
  enough = (): boolean => false,
  historyLength?: number,
): AsyncGenerator<StreamResponse, void, undefined> {
  yield { payload: { $case: 'task', value: reading.task(historyLength) } }
  if (enough()) return
  for await (const entries of journalOf(call, reading.id, reading.seq)) {
    for (const entry of entries) {
      const updates = reading.read(entry)
      if (isSlowToParse(entry)) await nextTurn()
      yield* updates
      if (enough()) return
    }
  }
}

export async function listTasks(call: Call, asked: ListTasksRequest): Promise<ListTasksResponse> {
  const { service } = call.site
  const { pageSize = 50, pageToken, includeArtifacts, statusTimestampAfter } = asked
  if (!Number.isInteger(pageSize) || pageSize < 1 || pageSize > MAX_PAGE_SIZE) {
    throw refusal('invalid_request', `pageSize must be a whole number from 1 to ${MAX_PAGE_SIZE}.`)
  }
  const since = statusTimestampAfter ? Date.parse(statusTimestampAfter) : undefined
  if (Number.isNaN(since)) {
    throw refusal('invalid_request', 'statusTimestampAfter must be like 2030-01-31T12:00:00Z.')
  }
  if (asked.status === TaskState.UNRECOGNIZED) {
    throw refusal('invalid_request', 'status must be a state, such as TASK_STATE_WORKING.')
  }
  const status = (Object.keys(STATES) as RunStatus[]).find((one) => STATES[one] === asked.status)
  if (!status && asked.status !== TaskState.TASK_STATE_UNSPECIFIED) {
    return { tasks: [], nextPageToken: '', pageSize, totalSize: 0 }
  }

  // A run that waits for a supervisor has this status, but its task does not.
  const onlyAsking = status === 'input_required'

  async function tasksOf(runs: RunSnapshot[], whole = false): Promise<Task[]> {
    const tasks: Task[] = []
    for (const run of runs) {
      // The status of a run that has ended is all in its last event.
      const reading = await readTask(call, run, run.ended_at && !whole ? run.last_seq - 1 : 0)
      if (since !== undefined && Date.parse(reading.status.timestamp!) < since) continue
      if (onlyAsking && !reading.question) continue
      tasks.push(whole ? reading.task(asked.historyLength) : { ...reading.task(0), artifacts: [] })
    }
    return tasks
  }

  const filter = {
    agent_id: call.params.agent_id,
    session_id: asked.contextId || undefined,
    status,
  }
  const [page, all] = await Promise.all([
    service.list(call.caller, { ...filter, limit: pageSize, cursor: pageToken || undefined }),
    service.list(call.caller, { ...filter, limit: MAX_COUNTED }),
  ])
  return {
    tasks: await tasksOf(page.runs, includeArtifacts),
    nextPageToken: page.next_cursor ?? '',
    pageSize,
    totalSize: (since === undefined && !onlyAsking ? all.runs : await tasksOf(all.runs)).length,
  }
}
