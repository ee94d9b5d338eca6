/** The effects that read something for the machine. Each gives the input that answers it. */
import { messageOf } from '../../../protocol/failures.js'
import type { Question, StepRecord } from '../../../protocol/messages.js'
import type { Agent } from '../../agents/agent.js'
import type { Pinned } from '../../agents/contracts.js'
import type { AgentRegistry } from '../../agents/registry.js'
import { CACHE } from '../../agents/settings.js'
import type { FileStores } from '../../files/holders.js'
import type { RunStore } from '../../stores/store.js'
import { within } from '../../within.js'
import { cachedResult, cacheKey } from '../cache.js'
import { readClock } from '../clock.js'
import { readChildNews } from '../child-questions.js'
import { hasTurnAhead, type TurnStores } from '../conversations/turns.js'
import { findRun, parentOf, wantsChild } from '../family.js'
import type { Effect, Input, State, Terms } from '../machine/types.js'
import {
  hasEnded,
  isChildOf,
  shownQuestion,
  type AnswerSignal,
  type Parked,
  type RunHeader,
  type RunRequest,
} from '../run.js'
import { readJournal, readQuestion } from '../views.js'

export async function check(
  stores: TurnStores,
  { header, run }: State,
  { nudges, ...wanted }: Effect & { type: 'check' },
): Promise<Input> {
  const { runs } = stores
  const self = { header, state: run }
  const found = wanted.answer && (await runs.answerValue(header, wanted.answer.seq))
  const answer = found && { signal: wanted.answer!, value: found.value }
  const child_news = wanted.child_question ? await readChildNews(runs, self) : undefined
  const children =
    run.parked?.children && (await awaitedChildren(runs, header, run.parked.children))
  const clock = wanted.clock ? await readClock(runs, self) : undefined
  const parent = await parentOf(runs, header)
  const parent_ended = !!header.parent && !(parent && wantsChild(parent, header))
  const turn_ahead = run.parked?.turn && (await hasTurnAhead(stores, header))
  return { type: 'checked', nudges, answer, child_news, children, clock, parent_ended, turn_ahead }
}

async function awaitedChildren(
  runs: RunStore,
  header: RunHeader,
  awaited: NonNullable<Parked['children']>,
) {
  const found = await Promise.all(awaited.map(({ paperclip_id }) => runs.get(paperclip_id)))
  const children = found.map((run) => (run && isChildOf(run.header, header) ? run : undefined))
  return {
    ended: children.some((child) => !child || hasEnded(child)),
    deleted: awaited.filter((_, at) => !children[at]).map(({ name }) => name),
  }
}

/** The question that the run shows, as its readers saw it. */
export async function readShownQuestion(
  runs: RunStore,
  { header, run }: State,
): Promise<Question | undefined> {
  const shown = shownQuestion(run)
  return shown && readQuestion(runs, header, shown.seq)
}

/** The completed steps in the next page of the log of the run that this one repeats. */
export async function readEarlierSteps(runs: RunStore, { header, run }: State): Promise<Input> {
  const after = run.steps!.copying!
  const read = await runs.steps(header.rerun_of!, after)
  const earlier = await findRun(runs, header.rerun_of!)
  if (!earlier) return { type: 'earlier_steps_read' }
  const { records: all = 0, own_records: own = all } = earlier.state.steps ?? {}
  const records = read
    .slice(0, own - after)
    .map((json) => JSON.parse(json) as StepRecord)
    .filter((record) => record.kind !== 'checkpoint' && record.status === 'completed')
    // This run's readers have seen none of the text.
    .map((record) => ({ ...record, marks: undefined }) as StepRecord)
  const next = after + read.length
  return { type: 'earlier_steps_read', page: { records, next: next < own ? next : undefined } }
}

export const termsOf = (
  agent: Agent,
  pinned: Pinned | undefined,
  { header }: State,
  request: RunRequest,
): Terms => ({
  pinned,
  cache_key: cacheKey(agent.settings, pinned?.contract, header, request),
})

/** Waits until the agent is ready and its contract is fresh. Gives the reason if it cannot be. */
export async function whyUnready(agent: Agent, patienceMs: number): Promise<string | undefined> {
  try {
    await agent.backend.ready?.()
  } catch (error) {
    return messageOf(error)
  }
  if (agent.health === 'up') return undefined
  if (!agent.current) {
    await agent.refresh()
    return agent.current ? undefined : agent.problem
  }
  // It may be back with a new contract. If it hangs instead, the attempt will show that.
  if (!agent.settings.contract) await within(patienceMs, agent.refresh())
  return undefined
}

/** The ids of the questions that the run's present attempt has asked. */
export async function questionsAsked(runs: RunStore, { header, run }: State): Promise<string[]> {
  const ids: string[] = []
  const last = run.sent?.durable ? 0 : (run.question?.seq ?? run.answered ?? 0)
  for await (const page of readJournal(runs, header, 0, last)) {
    for (const { event, json } of page) {
      if (event !== 'input_required') continue
      const { attempt, payload } = JSON.parse(json) as { attempt: number; payload: Question }
      if (attempt === run.attempt) ids.push(payload.question_id)
    }
  }
  return ids
}

export async function readAnswer(
  runs: RunStore,
  { header }: State,
  answer: AnswerSignal,
): Promise<Input> {
  const found = await runs.answerValue(header, answer.seq)
  return found ? { type: 'answer_read', answer, value: found.value } : { type: 'lease_lost' }
}

export async function readFallbacks(
  stores: FileStores,
  agents: AgentRegistry,
  { header }: State,
  request: RunRequest,
  names: readonly string[],
): Promise<Input> {
  const willing = names.filter((name) => {
    const backup = agents.serving(name)
    return backup && !backup.current?.contract.refuse(header.action, request.input)
  })
  const first = names.includes(CACHE) ? agents.serving(header.agent_id) : undefined
  const cached =
    first && (await cachedResult(stores, first, header, request).catch(() => undefined))
  return { type: 'fallbacks_read', willing, cached }
}
