import { defineContract } from 'paperclip-protocol'
import { z } from 'zod'

export const teamsResponder = defineContract({
  agent_id: 'teams-responder',
  version: '1.0.0',
  description: 'Answers a chat message.',
  actions: {
    respond_to_message: {
      description: 'Counts the words and sentences of a message, in any language.',
      input: z.object({ text: z.string() }),
      output: z.object({ text: z.string().describe('Markdown') }),
      idempotent: true,
    },
  },
})
