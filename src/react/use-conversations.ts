import { useMemo } from 'react'
import {
  conversationList,
  LOADING,
  type ConversationsActions,
  type ConversationsState,
} from '../client/conversations/list.js'
import { useScope } from './provider.js'
import { useConnected, type Connected } from './use-connected.js'
import { useStore } from './use-store.js'

export type ConversationsHook = ConversationsState & ConversationsActions & Connected

/** This user's conversations, the latest first, kept live. */
export function useConversations({ limit = 50 }: { limit?: number } = {}): ConversationsHook {
  const scope = useScope()
  const list = useMemo(() => conversationList(scope.client, limit), [scope, limit])
  return { ...useStore(list, LOADING), ...list.actions, ...useConnected() }
}
