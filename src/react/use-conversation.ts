import { useMemo } from 'react'
import { createConversation, LOADING } from '../client/conversations/conversation.js'
import type {
  ConversationActions,
  ConversationOptions,
  ConversationState,
} from '../client/conversations/types.js'
import type { ActionName, Contract, InputOf, OutputOf } from '../protocol/contract.js'
import type { JsonObject } from '../protocol/messages.js'
import { useScope } from './provider.js'
import { useConnected, type Connected } from './use-connected.js'
import { useLatest } from './use-runner.js'
import { useStore } from './use-store.js'

/** The functions stay the same for as long as the conversation does. */
export type ConversationHook<Input = JsonObject, Data = unknown> = ConversationState &
  ConversationActions<Input, Data> &
  Connected & { readonly id: string }

/** A sent turn and an ending show at once. Text waits for the next frame. */
const urgent = (before: ConversationState, now: ConversationState): boolean =>
  before.status !== now.status ||
  before.turns.at(-1)?.paperclip_id !== now.turns.at(-1)?.paperclip_id

/** A conversation that the gateway keeps, live in every tab. A turn goes on if the component unmounts. */
export function useConversation<C extends Contract, A extends ActionName<C>>(
  contract: C,
  action: A,
  options?: ConversationOptions,
): ConversationHook<InputOf<C, A>, OutputOf<C, A>>
export function useConversation<Data = unknown>(
  agent_id: string,
  action: string,
  options?: ConversationOptions,
): ConversationHook<JsonObject, Data>
export function useConversation(
  agent: Contract | string,
  action: string,
  options: ConversationOptions = {},
): ConversationHook {
  const scope = useScope()
  const latest = useLatest(options)
  const agent_id = typeof agent === 'string' ? agent : agent.agent_id
  const given = options.id
  const conversation = useMemo(
    () =>
      createConversation(scope.client, agent_id, action, () => ({ ...latest.current, id: given })),
    [scope, agent_id, action, given, latest],
  )
  const { state, subscribe, ...actions } = conversation
  return { ...actions, ...useStore(conversation, LOADING, urgent), ...useConnected() }
}
