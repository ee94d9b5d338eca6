import { PaperclipError, failure, refusal } from '../../../protocol/failures.js'
import type {
  AgentContract,
  AnswerPayload,
  CancelPayload,
  QuestionPage,
  RequestPayload,
  ResponsePayload,
  RunPage,
  RunSnapshot,
  StepPage,
  UsageReport,
} from '../../../protocol/messages.js'
import type { ActivityCounts } from '../../activity/counts.js'
import type { Activity } from '../../activity/report.js'
import type { Period } from '../../activity/series.js'
import type { AgentRegistry } from '../../agents/registry.js'
import type { Callback } from '../../backends/backend.js'
import { PATIENCE_MS, SMALL_BYTES, type ByteBudget } from '../../budget/budget.js'
import { throughOutage } from '../../retry.js'
import type { Scheduler } from '../../scheduler/scheduler.js'
import type { RunFilter, RunStore, Store } from '../../stores/store.js'
import { mayAnswer, mayControl, maySee, type Caller, type Origin } from '../caller.js'
import type { Replier } from '../deliverers.js'
import { findRun } from '../family.js'
import {
  hasEnded,
  type AttemptNote,
  type Entry,
  type Run,
  type RunHeader,
  type RunKey,
  type RunNotes,
} from '../run.js'
import type { ScopeTokens } from '../scope-tokens.js'
import { cancelledResponse, readResponse, resultOf, summaryOf } from '../views.js'
import type { Admission, Started } from './admission.js'
import { callerOfToken } from './agent-callers.js'
import { answerQuestion, checkAnswerer, targetOf } from './answers.js'
import { ConversationService } from './conversations.js'
import type { DerivedIds, IdSource } from './derived-ids.js'
import { agentWithAction, contractsFor, healthFor, type AgentHealth } from './directory.js'
import type { Eraser } from './eraser.js'
import { pageBytes, readForReply, readRequest } from './large-reads.js'
import { listVisible } from './listing.js'
import { listQuestions, type PageQuery, type Source } from './open-questions.js'
import { QuestionWatch } from './question-watch.js'
import { rerunRequestOf } from './rerun.js'
import { listSteps } from './stored-steps.js'
import { Subscription } from './subscription.js'
import { reportUsage, type UsageQuery } from './usage.js'
import { ENDING, waitFor, type CallerConnection } from './waiting.js'

type Awaitable = RunKey & Pick<RunHeader, 'timeout_ms'>

interface Parts {
  store: Pick<Store, 'runs' | 'conversations' | 'files' | 'usage' | 'healthy'>
  budget: ByteBudget
  scheduler: Pick<Scheduler, 'cancel' | 'load' | 'nudge'>
  admission: Admission
  eraser: Eraser
  agents: AgentRegistry
  tokens: ScopeTokens
  ids: DerivedIds
  activity: ActivityCounts
  /** By the name of their edge. */
  repliers: Map<string, Replier>
}

function unknownRun(id: string): PaperclipError {
  const message = `There is no run ${id}. It may have been deleted, or be past retention.`
  return new PaperclipError(failure('unknown_run', message), { paperclip_id: id })
}

/**
 * A large result is read back from the store, by as many callers at a time as there is room for. A
 * gateway that is stopping may have closed its store by then, and a cancelled run may be erased.
 */
function responseAtHand(
  key: RunKey,
  ending: Entry | undefined,
  stopping: boolean,
): ResponsePayload | undefined {
  if (ending?.event === 'cancelled') return cancelledResponse(key, ending)
  const isAtHand = ending?.event === 'completed' && (stopping || ending.json.length <= SMALL_BYTES)
  return isAtHand ? resultOf(ending) : undefined
}

/** Everything that an edge may ask for. Each refusal is a PaperclipError. */
export class RunService {
  readonly conversations: ConversationService
  readonly #parts: Parts
  readonly #runs: RunStore
  readonly #source: Source
  readonly #sharedScopes = new Set<string>()

  constructor(parts: Parts) {
    this.#parts = parts
    this.#runs = parts.store.runs
    this.#source = { runs: this.#runs, budget: parts.budget }
    this.conversations = new ConversationService(parts.store, parts.budget, parts.eraser)
  }

  // Starting

  /** Resolves once the run is stored. */
  start(
    caller: Caller,
    request: RequestPayload,
    origin: Origin,
    notes?: RunNotes,
  ): Promise<Started> {
    const { agent_id } = request
    return this.#parts.admission.admit(caller, request, origin, notes).catch((error: unknown) => {
      this.countRefusal(error, agent_id)
      throw error
    })
  }

  /** For a call that an edge refused before it came to `start`. */
  countRefusal(error: unknown, agentId?: string): void {
    const { activity, agents } = this.#parts
    activity.refused(agentId && agents.all.has(agentId) ? agentId : undefined, error)
  }

  /**
   * Starts a failed or cancelled run again, as its own user. A run gets one such rerun, and to ask
   * again joins it, so two people who see the same failure do not both repeat the work.
   */
  async rerun(asker: Caller, id: string, now: Origin): Promise<Started> {
    const { header } = await this.#findToControl(asker, id)
    const request = await readRequest(this.#source, header, 'joins')
    if (!request) throw unknownRun(id)
    const { caller, payload, origin } = rerunRequestOf(asker, header, request, now)
    const paperclip_id = await this.idFor(header.user, ['rerun', id, header.created_at])
    const { visible_to } = header
    return this.start(caller, { ...payload, paperclip_id }, origin, { visible_to })
  }

  /** The id of the user's run that a sender's own key stands for, whether or not it exists yet. */
  idFor(user: string, source: IdSource): Promise<string> {
    return this.#parts.ids.idFor(user, source)
  }

  /** Names who takes the replies of runs whose `reply.edge` is `edge`. Comes before any work. */
  replyThrough(edge: string, replier: Replier): void {
    this.#parts.repliers.set(edge, replier)
  }

  /** Says that runs may be `visible_to` this scope, so that its holders' lists look for them. */
  shareWith(scope: string): void {
    this.#sharedScopes.add(scope)
  }

  // Watching

  /** The run that has this id now, if the caller may see it, for `response`. */
  async keyOf(caller: Caller, id: string): Promise<Awaitable> {
    return (await this.#find(caller, id)).header
  }

  /**
   * Waits for the response of a run from `start` or `keyOf`. The run goes on while the store fails,
   * so the wait does too, up to the run's deadline or until the gateway stops. It ends with
   * nothing if the caller's `connection` closes.
   */
  response(key: Awaitable): Promise<ResponsePayload>
  response(key: Awaitable, connection?: CallerConnection): Promise<ResponsePayload | undefined>
  async response(
    key: Awaitable,
    connection?: CallerConnection,
  ): Promise<ResponsePayload | undefined> {
    const { store, budget } = this.#parts
    let dueAt = key.created_at + key.timeout_ms
    const patient = (last?: Run): boolean => {
      // The deadline of a run that waits for a time is moved only when it wakes.
      const wakeAt = last?.state.parked?.wake_at
      dueAt = wakeAt ? wakeAt + key.timeout_ms : (last?.state.due_at ?? dueAt)
      return !this.#parts.admission.closed && Date.now() < dueAt
    }
    const result = await waitFor(store, key, ENDING, patient, connection).then((ending) =>
      responseAtHand(key, ending, this.#parts.admission.closed),
    )
    if (result || connection?.closed) return result
    const response = await throughOutage(async () => {
      const run = await findRun(this.#runs, key)
      const read = async () => (connection?.closed ? undefined : readResponse(this.#runs, run!))
      return run && readForReply(budget, pageBytes(budget, run), read)
    }, patient)
    if (!response && !connection?.closed) throw unknownRun(key.id)
    return response
  }

  /** The journal after `after`, or undefined if the run has ended and nothing is left. */
  async watch(caller: Caller, id: string, after: number): Promise<Subscription | undefined> {
    const run = await this.#find(caller, id)
    if (hasEnded(run) && run.state.last_seq <= after) return undefined
    return new Subscription(this.#runs, this.#parts.budget, run.header, after)
  }

  /** Passes on the new events of every run that the caller may see. Returns a function to stop. */
  feed(
    caller: Caller,
    agentId: string | undefined,
    receive: (entries: readonly Entry[]) => void,
  ): () => void {
    return this.#runs.subscribe(undefined, {
      entries(entries, run) {
        if (maySee(caller, run) && (agentId ?? run.agent_id) === run.agent_id) receive(entries)
      },
    })
  }

  watchQuestions(caller: Caller, query: PageQuery): QuestionWatch {
    return new QuestionWatch(this.#source, caller, query)
  }

  // Cancelling and answering

  /** Resolves once the run has ended, by this cancel or before it. */
  async cancel(caller: Caller, { paperclip_id: id, reason }: CancelPayload): Promise<RunSnapshot> {
    if (!(await this.#runs.get(id))) await this.#runs.cancelEarly(id, caller.user, { reason })
    // Looked up again, as the request may have landed while the cancel was being noted.
    await this.#parts.eraser.stop(await this.#findToControl(caller, id), reason)
    return this.snapshot(caller, id)
  }

  /**
   * Gives a function that cancels the run for a caller who has disconnected. If the run is deleted
   * before then, a later one with its id is left alone.
   */
  cancelLater(caller: Caller, id: string): () => void {
    const then = this.#runs.get(id).catch(() => undefined)
    const cancel = async (): Promise<void> => {
      const known = await then
      if (known && !(await findRun(this.#runs, known.header))) return
      await this.cancel(caller, { paperclip_id: id, reason: 'the caller disconnected' })
    }
    // If the store is failing, the run's own timeout ends it instead.
    return () => void cancel().catch(() => {})
  }

  /** Resolves once the answer is in the journal. A supervisor learns nothing else of the run. */
  async answer(
    caller: Caller,
    answer: AnswerPayload,
  ): Promise<RunSnapshot | Pick<AnswerPayload, 'paperclip_id' | 'question_id'>> {
    const { paperclip_id: id, question_id } = answer
    const run = await this.#runs.get(id)
    if (!run) throw unknownRun(id)
    const target = await targetOf(this.#runs, run, question_id)
    const visible = maySee(caller, run.header)
    if (!visible && !mayAnswer(caller, run.header, target.scope)) throw unknownRun(id)
    checkAnswerer(caller, run, target)
    await answerQuestion(this.#parts, caller, run, target, answer)
    return visible ? this.snapshot(caller, id) : { paperclip_id: id, question_id }
  }

  // Reading

  async snapshot(caller: Caller, id: string, withInput = false): Promise<RunSnapshot> {
    const run = await this.#find(caller, id)
    const { budget } = this.#parts
    const read = async (): Promise<RunSnapshot> => {
      const input = withInput ? (await this.#runs.request(run.header))?.input : undefined
      return { ...summaryOf(run), response: await readResponse(this.#runs, run), input }
    }
    const inputBytes = withInput ? (run.header.request_bytes ?? 0) : 0
    const responseBytes = hasEnded(run) ? pageBytes(budget, run) : 0
    return readForReply(budget, inputBytes + responseBytes, read, PATIENCE_MS)
  }

  /** The snapshot without its input and response, which may be large. */
  async summary(caller: Caller, id: string): Promise<RunSnapshot> {
    return summaryOf(await this.#find(caller, id))
  }

  list(caller: Caller, filter: RunFilter): Promise<RunPage> {
    return listVisible(this.#runs, caller, filter, this.#sharedScopes)
  }

  questions(caller: Caller, query: PageQuery): Promise<QuestionPage> {
    return listQuestions(this.#source, caller, query)
  }

  async steps(caller: Caller, id: string, query: PageQuery): Promise<StepPage> {
    const run = await this.#runs.get(id)
    if (!run || !mayControl(caller, run.header)) throw unknownRun(id)
    if (caller.admin) return listSteps(this.#source, run, query)
    const message = `Only an admin may read the results of steps. The journal of ${id} has their names.`
    throw refusal('forbidden', message)
  }

  usage(caller: Caller, query: UsageQuery): Promise<UsageReport> {
    return reportUsage(this.#parts.store.usage, caller, query, this.#sharedScopes)
  }

  /** Each attempt of a run, the current one included. An admin also gets a REST service's error. */
  async attempts(caller: Caller, id: string): Promise<(AttemptNote & { error_reply?: string })[]> {
    const run = await this.#find(caller, id)
    const { past = [], attempt, agent_id, sent, steps } = run.state
    const current = { attempt: steps && attempt, agent_id, handshake_ms: sent?.handshake_ms }
    const said = caller.admin ? run.state.error_reply : undefined
    const over = past.map((note) =>
      said && said.traceback_id === note.traceback_id ? { ...note, error_reply: said.text } : note,
    )
    return hasEnded(run) ? over : [...over, current]
  }

  /** The counts are of all users together. */
  async activity(caller: Caller, period: Period, agentId?: string): Promise<Activity> {
    if (!caller.admin)
      throw refusal('forbidden', 'Only an admin may see the activity of all users.')
    return this.#parts.activity.report(period, agentId)
  }

  // Erasing

  /** Cancels and erases a run and its descendants. */
  async erase(caller: Caller, id: string): Promise<void> {
    await this.#parts.eraser.eraseRun(await this.#findToControl(caller, id))
  }

  async eraseUser(caller: Caller, user: string): Promise<void> {
    if (caller.parent || (!caller.admin && caller.user !== user)) {
      throw refusal('forbidden', 'Only an admin may delete the runs of another user.')
    }
    await this.#parts.eraser.eraseUser(user)
  }

  // Agents

  contracts(caller: Caller): AgentContract[] {
    return contractsFor(this.#parts.agents, caller)
  }

  health(caller: Caller): Promise<AgentHealth[]> {
    return healthFor(this.#parts.agents, this.#parts.scheduler, caller)
  }

  /** The agent for a call that names only an action. */
  agentFor(caller: Caller, action: string): Promise<string> {
    return agentWithAction(this.#parts.agents, caller, action)
  }

  /** The caller that a scope token stands for, or undefined if the token is of another kind. */
  identify(token: string): Promise<Caller | undefined> {
    return callerOfToken(this.#runs, this.#parts.agents, this.#parts.tokens, token)
  }

  /** Takes an event that an agent sends in a request of its own, for the attempt that its token names. */
  async callBack({ parent }: Caller, sent: Callback & { paperclip_id?: string }): Promise<void> {
    if (!parent || !this.#parts.agents.serving(parent.agent_id)?.backend.callsBack) {
      const message = 'Only a 1.0 agent may send an event, with its scope token as the bearer.'
      throw refusal('forbidden', message)
    }
    const { paperclip_id = parent.id, event, payload, seq } = sent
    if (paperclip_id !== parent.id) {
      throw refusal('forbidden', 'The scope token is that of another run than the event names.')
    }
    await this.#runs.callBack(parent.id, parent.attempt, { event, payload, seq })
  }

  async #find(caller: Caller, id: string): Promise<Run> {
    const run = await this.#runs.get(id)
    if (!run || !maySee(caller, run.header)) throw unknownRun(id)
    return run
  }

  async #findToControl(caller: Caller, id: string): Promise<Run> {
    const run = await this.#find(caller, id)
    if (mayControl(caller, run.header)) return run
    throw refusal(
      'forbidden',
      `Only its owner or an admin may cancel, answer, rerun or delete ${id}.`,
    )
  }
}
