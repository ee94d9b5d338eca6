// The one definition, imported by the agent and by the page.
import { chatAction, defineContract } from 'paperclip-protocol'

export const assistant = defineContract({
  agent_id: 'assistant',
  version: '1.0.0',
  // Durable: after a crash or a deploy, no finished model call or tool runs again.
  actions: { chat: chatAction({ durable: true }) },
})
