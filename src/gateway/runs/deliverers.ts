/** How each kind of message in the outbox is delivered. The outbox does the repeating. */
import { messageOf } from '../../protocol/failures.js'
import {
  envelope,
  type JsonObject,
  type Question,
  type ResponsePayload,
} from '../../protocol/messages.js'
import type { AgentRegistry } from '../agents/registry.js'
import type { Notice } from '../backends/backend.js'
import { NotHere, Undeliverable, type Deliver } from '../outbox/outbox.js'
import type { Scheduler } from '../scheduler/scheduler.js'
import type { ConversationStore } from '../stores/conversation-store.js'
import type { RunStore } from '../stores/store.js'
import { closeTurn, firstLive } from './conversations/turns.js'
import { childrenOf, isAttemptLive } from './family.js'
import type { AboutAttempt, AboutRun, Bodies } from './outgoing.js'
import { hasEnded, type Run } from './run.js'
import type { ScopeTokens } from './scope-tokens.js'
import { readQuestion, readResponse } from './views.js'

export type Reply = { id: string } & ({ response: ResponsePayload } | { question: Question })

/** Keeps trying until `signal` aborts. If it rejects, the reply is logged and given up. */
export type Replier = (address: JsonObject, reply: Reply, signal: AbortSignal) => Promise<void>

interface Parts {
  runs: RunStore
  conversations: ConversationStore
  scheduler: Pick<Scheduler, 'cancel' | 'nudge'>
  agents: AgentRegistry
  tokens: ScopeTokens
  /** By the name of their edge. */
  repliers: ReadonlyMap<string, Replier>
}

const isAbout = ({ user, created_at }: AboutRun, { header }: Run): boolean =>
  user === header.user && (created_at ?? header.created_at) === header.created_at

export function deliverers(parts: Parts): Record<string, Deliver> {
  const { runs, conversations, scheduler, agents, tokens, repliers } = parts

  async function tellAgent(
    about: AboutAttempt,
    type: Notice['type'],
    fields: object,
  ): Promise<void> {
    const { id: paperclip_id, user: user_id, agent_id, action, attempt, created_at } = about
    const agent = await agents.recall(agent_id, about.backend)
    if (!agent) throw new NotHere(`Agent "${agent_id}" is no longer configured.`)
    const scope = { paperclip_id, user_id, agent_id, action, attempt, created_at }
    const scope_token = tokens.sign(scope, agent.settings.scope_secret)
    const notice = envelope(type, { ...fields, paperclip_id, attempt, scope_token }) as Notice
    agent.users++
    const delivered = await agent.backend.deliver(notice).finally(() => agent.users--)
    if (!delivered) throw new Error(`Agent "${agent_id}" did not take it.`)
  }

  const all: {
    [Kind in keyof Bodies]: (body: Bodies[Kind], signal: AbortSignal) => Promise<void>
  } = {
    async cancel(body) {
      const run = await runs.get(body.id).catch(() => undefined)
      // The run was deleted, and the agent could take this for a cancel of the one with its id now.
      if (run && !isAbout(body, run)) return
      await tellAgent(body, 'cancel', { reason: body.reason })
    },

    async answer(body) {
      const run = await runs.get(body.id)
      if (!isAttemptLive(run, body.attempt) || !isAbout(body, run)) return
      const found = await runs.answerValue(run.header, body.seq)
      const { question_id, user_id } = body
      if (found) await tellAgent(body, 'answer', { question_id, user_id, ...found })
    },

    async question_closed(body) {
      const run = await runs.get(body.id)
      if (!isAttemptLive(run, body.attempt) || !isAbout(body, run)) return
      await tellAgent(body, 'question_closed', {
        question_id: body.question_id,
        reason: body.reason,
      })
    },

    async nudge_parent({ user, parent, asked }) {
      const run = await runs.get(parent.id)
      if (run && isAbout({ ...parent, user }, run)) await scheduler.nudge(run.header, asked)
    },

    async cancel_children({ id, created_at = 0, user, attempt }) {
      for await (const children of childrenOf(runs, { id, created_at, user })) {
        const live = children.filter(
          (run) => !hasEnded(run) && run.header.parent!.attempt <= attempt,
        )
        await Promise.all(
          live.map(({ header }) => scheduler.cancel(header, { reason: 'its parent ended' })),
        )
      }
    },

    async close_turn({ user, conversation_id, ...turn }) {
      const key = { user, conversation_id }
      await closeTurn(parts, key, turn)
      const next = await firstLive(runs, await conversations.open(key))
      if (next?.state.parked?.turn) await scheduler.nudge(next.header)
    },

    async interrupt_turns({ id, created_at, user, conversation_id, n }) {
      const key = { user, conversation_id }
      const own = await conversations.link(key, id)
      if (own?.created_at !== created_at) return
      const ahead = (await conversations.open(key)).filter((turn) => turn.n < n)
      // The newest first, so that none of those that wait gets to start.
      for (const turn of ahead.reverse())
        await scheduler.cancel(turn, { reason: 'a later turn interrupted it' })
    },

    async reply(body, signal) {
      const run = await runs.get(body.id)
      const reply = run && isAbout(body, run) && (await replyOf(runs, run, body.seq))
      if (!reply) throw new Undeliverable('The run was erased.')
      const { edge, address } = run.header.reply!
      const replier = repliers.get(edge)
      if (!replier) throw new NotHere(`This gateway does not serve ${edge}.`)
      await replier(address, reply, signal).catch((cause: unknown) => {
        throw new Undeliverable(messageOf(cause), { cause })
      })
    },
  }
  return all as unknown as Record<string, Deliver>
}

async function replyOf(
  runs: RunStore,
  run: Run,
  seq: number | undefined,
): Promise<Reply | undefined> {
  const { id } = run.header
  if (seq === undefined) {
    const response = await readResponse(runs, run)
    return response && { id, response }
  }
  const question = await readQuestion(runs, run.header, seq)
  return question && { id, question }
}
