import { PaperclipError, failure, refusal } from '../../protocol/failures.js'
import { isEnding } from '../../protocol/flow.js'
import type {
  AgentContract,
  AnswerPayload,
  CancelPayload,
  RequestPayload,
  ResponsePayload,
  RunPage,
  RunSnapshot,
} from '../../protocol/messages.js'
import { nearestHint } from '../../protocol/nearest.js'
import type { Agent } from '../agents/agent.js'
import { admit, type Started } from './admission.js'
import { leaveAnswer, notOpen } from './answers.js'
import type { Callback } from '../backends/backend.js'
import { mayControl, maySee, type Caller, type Origin } from './caller.js'
import { Subscription } from './subscription.js'
import type { IdSource } from './derived-ids.js'
import { childrenOf, findRun, identify, mayCall, pagesOf } from './family.js'
import type { Replier } from './replies.js'
import {
  hasEnded,
  isSameRun,
  type AttemptNote,
  type Entry,
  type Run,
  type RunKey,
  type RunNotes,
} from './run.js'
import type { Services } from './services.js'
import { listVisible } from './shared.js'
import type { RunFilter } from '../stores/wide-store.js'
import { readResponse, resultOf, summaryOf } from './views.js'

const HEALTH_MAX_AGE_MS = 10_000

export interface AgentHealth {
  agent_id: string
  health: Agent['health']
  /** Counts every user's runs, so only an admin gets it. */
  load?: { waiting: number; active: number }
}

const ends = ({ event }: Entry): boolean => isEnding(event)

function unknownRun(id: string): PaperclipError {
  const message = `There is no run ${id}. It may have been deleted, or be past retention.`
  return new PaperclipError(failure('unknown_run', message), { paperclip_id: id })
}

/** Everything that an edge may ask for. Each refusal is a PaperclipError. */
export class RunService {
  readonly #services: Services
  readonly #sharedScopes = new Set<string>()

  constructor(services: Services) {
    this.#services = services
  }

  /** The caller that a scope token stands for, or undefined if the token is of another kind. */
  identify(token: string): Promise<Caller | undefined> {
    return identify(this.#services, token)
  }

  /** The agent for a call that names only an action: the first that has it, else a catch-all. */
  async agentFor(caller: Caller, action: string): Promise<string> {
    const { agents } = this.#services
    const first = (fits: (agent: Agent) => unknown) => [...agents.all.values()].find(fits)
    const hasIt = ({ current }: Agent) => current?.contract.action(action)
    // An agent that is still starting may turn out to have it.
    const likely = first((one) => hasIt(one) ?? (!one.current && one.health === 'unknown'))
    if (likely && !likely.current) await agents.tried
    const agent = first(hasIt) ?? first((one) => one.settings.catch_all && !one.current)
    if (agent) return agent.id
    const actions = this.contracts(caller).flatMap((contract) => Object.keys(contract.actions))
    const hint = nearestHint(action, actions)
    throw refusal('tool_unavailable', `No agent has the action "${action}"${hint}.`)
  }

  /** Names who takes the replies of runs whose `reply.edge` is `edge`. Comes before any work. */
  replyThrough(edge: string, replier: Replier): void {
    this.#services.repliers.set(edge, replier)
  }

  /** Says that runs may be `visible_to` this scope, so that its holders' lists look for them. */
  shareWith(scope: string): void {
    this.#sharedScopes.add(scope)
  }

  /** The id of the user's run that a sender's own key stands for, whether or not it exists yet. */
  idFor(user: string, source: IdSource): Promise<string> {
    return this.#services.ids.idFor(user, source)
  }

  /** Resolves once the run is stored. */
  start(
    caller: Caller,
    request: RequestPayload,
    origin: Origin,
    notes?: RunNotes,
  ): Promise<Started> {
    return admit(this.#services, caller, request, origin, notes)
  }

  /** The key of the run that has this id now, if the caller may see it. */
  async keyOf(caller: Caller, id: string): Promise<RunKey> {
    return (await this.#find(caller, id)).header
  }

  /** Waits for the response of a run from `start` or `keyOf`. Rejects if the store fails first. */
  async response(key: RunKey): Promise<ResponsePayload> {
    const ending = await this.#waitFor(key, ends, hasEnded)
    if (ending?.event === 'completed') return resultOf(ending)
    const { store } = this.#services
    const run = await findRun(store, key)
    const response = run && (await readResponse(store, run))
    if (!response) throw unknownRun(key.id)
    return response
  }

  /** The journal after `after`, or undefined if the run has ended and nothing is left. */
  async watch(caller: Caller, id: string, after: number): Promise<Subscription | undefined> {
    const run = await this.#find(caller, id)
    if (hasEnded(run) && run.state.last_seq <= after) return undefined
    return new Subscription(this.#services.store, run.header, after)
  }

  /** Passes on the new events of every run that the caller may see. Returns a function to stop. */
  feed(
    caller: Caller,
    agentId: string | undefined,
    receive: (entries: readonly Entry[]) => void,
  ): () => void {
    return this.#services.store.subscribe(undefined, {
      entries(entries, run) {
        if (maySee(caller, run) && (agentId ?? run.agent_id) === run.agent_id) receive(entries)
      },
    })
  }

  /** Resolves once the run has ended, by this cancel or before it. */
  async cancel(caller: Caller, { paperclip_id: id, reason }: CancelPayload): Promise<RunSnapshot> {
    const { store } = this.#services
    if (!(await store.get(id))) await store.cancelEarly(id, caller.user, { reason })
    // Looked up again, as the request may have landed while the cancel was being noted.
    await this.#stop(await this.#findToControl(caller, id), reason)
    return this.snapshot(caller, id)
  }

  /**
   * Gives a function that cancels the run for a caller who has disconnected. If the run is deleted
   * before then, a later one with its id is left alone.
   */
  cancelLater(caller: Caller, id: string): () => void {
    const { store } = this.#services
    const then = store.get(id).catch(() => undefined)
    const cancel = async (): Promise<void> => {
      const known = await then
      if (known && !(await findRun(store, known.header))) return
      await this.cancel(caller, { paperclip_id: id, reason: 'the caller disconnected' })
    }
    // If the store is failing, the run's own timeout ends it instead.
    return () => void cancel().catch(() => {})
  }

  /** Resolves once the answer is in the journal. */
  async answer(caller: Caller, answer: AnswerPayload): Promise<RunSnapshot> {
    const id = answer.paperclip_id
    const run = await this.#findToControl(caller, id)
    const seq = await leaveAnswer(this.#services.store, run, answer)
    const closes = (entry: Entry) =>
      entry.seq > seq && (entry.event === 'answered' || entry.event === 'retrying' || ends(entry))
    await this.#waitFor(run.header, closes, ({ state }) => state.sent?.question?.seq !== seq)
    // The attempt may have ended between the answer's being left and its holder's seeing it.
    const { answered = 0 } = (await this.#find(caller, id)).state
    if (answered < seq) throw notOpen(answer.question_id)
    return this.snapshot(caller, id)
  }

  /** Takes an event from a 1.0 agent, for the attempt that its scope token names. */
  async callBack({ parent }: Caller, sent: Callback & { paperclip_id?: string }): Promise<void> {
    if (!parent || !this.#services.agents.serving(parent.agent_id)?.backend.callsBack) {
      const message = 'Only a 1.0 agent may send an event, with its scope token as the bearer.'
      throw refusal('forbidden', message)
    }
    const { paperclip_id = parent.id, event, payload, seq } = sent
    if (paperclip_id !== parent.id) {
      throw refusal('forbidden', 'The scope token is that of another run than the event names.')
    }
    await this.#services.store.callBack(parent.id, parent.attempt, { event, payload, seq })
  }

  async snapshot(caller: Caller, id: string, withInput = false): Promise<RunSnapshot> {
    const { store } = this.#services
    const run = await this.#find(caller, id)
    const input = withInput ? (await store.request(run.header))?.input : undefined
    return { ...summaryOf(run), response: await readResponse(store, run), input }
  }

  async list(caller: Caller, filter: RunFilter): Promise<RunPage> {
    const reader = !caller.admin && !caller.parent
    if (reader && caller.scopes.some((scope) => this.#sharedScopes.has(scope))) {
      return listVisible(this.#services.store, caller, filter)
    }
    const user = caller.admin ? filter.user : caller.user
    const parent_id = caller.parent?.id ?? filter.parent_id
    if ((filter.user ?? user) !== user || (filter.parent_id ?? parent_id) !== parent_id) {
      return { runs: [], next_cursor: null }
    }
    const { runs, next_cursor } = await this.#services.store.list({ ...filter, user, parent_id })
    return { runs: runs.map(summaryOf), next_cursor }
  }

  /** Cancels and erases a run and its descendants. */
  async erase(caller: Caller, id: string): Promise<void> {
    const run = await this.#findToControl(caller, id)
    await this.#stop(run, 'deleted')
    await this.#eraseAll(childrenOf(this.#services.store, run.header), true)
    await this.#services.store.erase([run.header])
  }

  async eraseUser(caller: Caller, user: string): Promise<void> {
    if (caller.parent || (!caller.admin && caller.user !== user)) {
      throw refusal('forbidden', 'Only an admin may delete the runs of another user.')
    }
    // A child has its parent's user, so this listing already holds the descendants.
    await this.#eraseAll(pagesOf(this.#services.store, { user }), false)
  }

  contracts(caller: Caller): AgentContract[] {
    return this.#callable(caller).flatMap(({ current }) => current?.contract.json ?? [])
  }

  /** What was last seen of each agent. One that has not been asked lately is asked, for next time. */
  async health(caller: Caller): Promise<AgentHealth[]> {
    const loads = caller.admin ? await this.#services.store.load() : undefined
    return this.#callable(caller).map((agent) => {
      void agent.refresh(HEALTH_MAX_AGE_MS)
      const load = loads && (loads.get(agent.id) ?? { waiting: 0, active: 0 })
      return { agent_id: agent.id, health: agent.health, load }
    })
  }

  /** Each attempt of a run, the current one included. */
  async attempts(caller: Caller, id: string): Promise<AttemptNote[]> {
    const run = await this.#find(caller, id)
    const { past = [], agent_id, sent } = run.state
    return hasEnded(run) ? past : [...past, { agent_id, handshake_ms: sent?.handshake_ms }]
  }

  #callable(caller: Caller): Agent[] {
    const agents = [...this.#services.agents.all.values()]
    return agents.filter(({ id }) => mayCall(this.#services, caller, id))
  }

  async #find(caller: Caller, id: string): Promise<Run> {
    const run = await this.#services.store.get(id)
    if (!run || !maySee(caller, run.header)) throw unknownRun(id)
    return run
  }

  async #findToControl(caller: Caller, id: string): Promise<Run> {
    const run = await this.#find(caller, id)
    if (mayControl(caller, run.header)) return run
    throw refusal('forbidden', `Only its owner or an admin may cancel, answer or delete ${id}.`)
  }

  async #stop(run: Run, reason: string | undefined): Promise<void> {
    if (hasEnded(run)) return
    await this.#services.store.cancel(run.header, { reason })
    await this.#waitFor(run.header, ends, hasEnded)
  }

  /** Resolves with the event that is awaited, or with nothing if the run is already past it. */
  #waitFor(
    key: RunKey,
    awaited: (entry: Entry) => boolean,
    past: (run: Run) => boolean,
  ): Promise<Entry | undefined> {
    const { store } = this.#services
    let unsubscribe: () => void
    return new Promise<Entry | undefined>((resolve, reject) => {
      unsubscribe = store.subscribe(key.id, {
        entries(entries, header) {
          if (!isSameRun(header, key)) return resolve(undefined)
          const entry = entries.findLast(awaited)
          if (entry) resolve(entry)
        },
        trouble: reject,
      })
      findRun(store, key).then((run) => (!run || past(run)) && resolve(undefined), reject)
    }).finally(() => unsubscribe())
  }

  async #eraseAll(pages: AsyncIterable<Run[]>, withChildren: boolean): Promise<void> {
    const { store } = this.#services
    for await (const runs of pages) {
      await Promise.all(runs.map((run) => this.#stop(run, 'deleted')))
      const headers = runs.map(({ header }) => header)
      for (const one of withChildren ? headers : [])
        await this.#eraseAll(childrenOf(store, one), true)
      await store.erase(headers)
    }
  }
}
