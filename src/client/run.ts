import { failure, messageOf, PaperclipError, refusal } from '../protocol/failures.js'
import { isEnding } from '../protocol/flow.js'
import { enter, fold, initialSummary, type Summary } from '../protocol/fold.js'
import type { Progress, ResultPayload, RunEvent } from '../protocol/messages.js'
import { checkId, sendAnswer } from './checks.js'
import { ignore, quiet } from './quiet.js'
import { toState, type RunState } from './state.js'
import type { Transport, Watcher } from './transport.js'

/** One run, as its caller sees it. The functions need no `this`. */
export interface Run<Data = unknown, Declared = Record<never, never>> {
  readonly id: string
  /** Rejects with a `PaperclipError`. Nobody has to await it. */
  readonly result: Promise<ResultPayload<Data>>
  /** The same object until something changes. Reading it does no I/O. */
  readonly state: RunState<Data, Declared>
  /**
   * Yields the journal from its start to its ending, with no gap or repeat. Throws only if the
   * journal cannot be read: the run was refused, or the gateway is lost. Leaving the loop stops
   * watching; the run continues.
   */
  readonly events: () => AsyncIterableIterator<RunEvent<Data, Declared>>
  /**
   * Resolves once the gateway has the cancel; `state` and `result` then follow the journal.
   * Rejects if it could not be delivered. Nobody has to await it.
   */
  readonly cancel: (reason?: string) => Promise<void>
  /**
   * Answers the question that `state` shows. Rejects with `invalid_payload` if the value breaks its
   * schema, and with `conflict` if there is none or another answer came first.
   */
  readonly answer: (value: unknown) => Promise<void>
  /** Calls `listener` after changes, once for a burst of them. Returns the way to stop. */
  readonly subscribe: (listener: (state: RunState<Data, Declared>) => void) => () => void
}

/** How far the reading of a run has come, for the rest of the client. */
interface Reading {
  last_seq: number
  /** Why the journal cannot be read to its end. */
  broken?: PaperclipError
  /** It is broken, and has no subscribers left. */
  spent: boolean
  /** Resolves once a run that was started here is stored or refused. */
  starting?: Promise<void>
}

export const unsent = () => refusal('cancelled', 'The run was cancelled before it was sent.')

const readings = new WeakMap<Run, () => Reading>()
export const readingOf = (run: Run): Reading => readings.get(run)!()

/**
 * With `start`, follows the run to its end. Without, follows it only while someone reads. `start`
 * shows the progress of its uploads, and then an empty one.
 */
export function createRun(
  id: string,
  transport: Transport,
  start?: (watcher: Watcher, show: (progress: Progress) => void) => Promise<void>,
): Run {
  const journal: RunEvent[] = []
  const listeners = new Set<() => void>()
  let summary = initialSummary(id)
  let state: RunState | undefined
  let result: Promise<ResultPayload> | undefined
  /** Why the journal cannot be read to its end. */
  let broken: PaperclipError | undefined
  let watching: AbortController | undefined
  let notifying = false

  const ended = () => isEnding(summary.status)

  function update(next: Summary): void {
    summary = next
    state = undefined
    if (ended()) watching?.abort()
    if (notifying) return
    notifying = true
    queueMicrotask(() => {
      notifying = false
      // A task each, so that a listener which throws silences no other.
      for (const listener of listeners) queueMicrotask(() => listeners.has(listener) && listener())
    })
  }

  function fail(cause: unknown): void {
    if (ended()) return
    const failed =
      cause instanceof PaperclipError ? cause.failure : failure('invalid_request', messageOf(cause))
    broken = new PaperclipError(failed, { paperclip_id: id, cause: (cause as Error).cause })
    const cancelled = broken.kind === 'cancelled'
    update(
      enter(summary, cancelled ? { status: 'cancelled' } : { status: 'failed', failure: failed }),
    )
  }

  async function follow(begin: (watcher: Watcher) => unknown): Promise<void> {
    watching = new AbortController()
    try {
      await begin({
        paperclip_id: checkId(id),
        signal: watching.signal,
        after: () => journal.length,
        receive(event) {
          if (ended() || event.seq !== journal.length + 1) return
          journal.push(event)
          update(fold(summary, event))
        },
        fail,
      })
    } catch (error) {
      fail(error)
    }
  }

  const starting =
    start && follow((watcher) => start(watcher, (progress) => update({ ...summary, progress })))

  const run: Run = {
    id,
    get state() {
      return (state ??= toState(summary, journal))
    },
    get result() {
      return (result ??= quiet(outcome()))
    },
    subscribe(listener) {
      const call = () => listener(run.state)
      listeners.add(call)
      if (!watching && !ended()) void follow((watcher) => transport.watch(watcher))
      return () => {
        listeners.delete(call)
        if (start || listeners.size) return
        watching?.abort()
        watching = undefined
      }
    },
    async *events() {
      let wake = ignore
      const stop = run.subscribe(() => wake())
      try {
        for (let index = 0; index < journal.length || !ended();) {
          if (index < journal.length) yield journal[index++]!
          else await new Promise<void>((resolve) => (wake = resolve))
        }
        if (broken) throw broken
      } finally {
        stop()
      }
    },
    // It may be a button's onClick, and be given the event.
    cancel: (reason) => quiet(cancel(typeof reason === 'string' ? reason : undefined)),
    async answer(value) {
      if (summary.status !== 'input_required') {
        throw broken ?? refusal('conflict', `No question is open: the run is ${summary.status}.`)
      }
      await sendAnswer(transport, id, summary.question.question_id, value, watching?.signal)
    },
  }

  async function outcome(): Promise<ResultPayload> {
    let last: RunEvent | undefined
    for await (last of run.events());
    if (last?.event === 'completed') return last.payload
    const reason = last?.event === 'cancelled' && last.payload.reason
    const failed =
      last?.event === 'failed'
        ? last.payload
        : failure('cancelled', `The run was cancelled${reason ? `: ${reason}` : '.'}`)
    throw new PaperclipError(failed, { paperclip_id: id })
  }

  async function cancel(reason?: string): Promise<void> {
    // While its files are uploaded, the gateway knows nothing of the run.
    if (!journal.length && summary.progress.percent! >= 0) return fail(unsent())
    // A run that this client has lost may still be going.
    const mayBeLive = () =>
      !ended() ||
      broken?.kind === 'network' ||
      (broken?.kind === 'permission' && journal.length > 0)
    const send = () => mayBeLive() && transport.cancel({ paperclip_id: checkId(id), reason })
    try {
      await send()
    } catch (error) {
      if (!starting || (error as PaperclipError).code !== 'unknown_run') throw error
      // The cancel overtook its request. A gateway remembers that, but only for a minute.
      await starting
      await send()
    }
  }

  readings.set(run, () => ({
    last_seq: journal.length,
    broken,
    spent: !!broken && !listeners.size,
    starting,
  }))
  return run
}
