/** The effects that read something for the machine. Each gives the input that answers it. */
import { messageOf } from '../../../protocol/failures.js'
import type { Question } from '../../../protocol/messages.js'
import type { Agent } from '../../agents/agent.js'
import type { Pinned } from '../../agents/contracts.js'
import type { AgentRegistry } from '../../agents/registry.js'
import { CACHE } from '../../agents/settings.js'
import type { RunStore } from '../../stores/store.js'
import { within } from '../../within.js'
import { cachedResult, cacheKey } from '../cache.js'
import { readClock } from '../clock.js'
import { isAttemptLive, parentOf } from '../family.js'
import type { Input, State, Terms } from '../machine/types.js'
import type { AnswerSignal, RunRequest } from '../run.js'

export async function check(
  runs: RunStore,
  { header, run }: State,
  withClock: boolean,
): Promise<Input> {
  const clock = withClock ? await readClock(runs, { header, state: run }) : undefined
  const { parent } = header
  const parent_ended = !!parent && !isAttemptLive(await parentOf(runs, header), parent.attempt)
  return { type: 'checked', clock, parent_ended }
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
  const last = run.sent?.question?.seq ?? run.answered ?? 0
  for (let after = 0; after < last;) {
    const page = await runs.read(header, after)
    for (const { event, json } of page) {
      if (event !== 'input_required') continue
      const { attempt, payload } = JSON.parse(json) as { attempt: number; payload: Question }
      if (attempt === run.attempt) ids.push(payload.question_id)
    }
    after = page.at(-1)?.seq ?? last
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
  runs: RunStore,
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
  const cached = first && (await cachedResult(runs, first, header, request).catch(() => undefined))
  return { type: 'fallbacks_read', willing, cached }
}
