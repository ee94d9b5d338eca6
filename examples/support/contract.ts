import { chatAction, defineContract } from 'paperclip-protocol'

/** Whoever holds this scope may approve a refund, unless the conversation is their own. */
export const SUPERVISOR = 'refunds:approve'

/** The agent's description while it has no model server. The page looks for it. */
export const ON_STAND_IN = 'A support agent, on a rule-based stand-in for a model.'

export const support = defineContract({
  agent_id: 'support',
  version: '1.0.0',
  description: 'A support agent.',
  actions: {
    chat: chatAction({
      description: "Looks up orders, and refunds one after a supervisor's approval.",
      durable: true,
    }),
  },
})
