import { defineContract } from 'paperclip-protocol'
import { createAgent, serveStdio } from 'paperclip-protocol/agent'
import { z } from 'zod'

const words = defineContract({
  agent_id: 'words',
  version: '1.0.0',
  actions: {
    count: { input: z.object({ text: z.string() }), output: z.object({ words: z.int() }) },
  },
})

serveStdio(createAgent(words, { count: async ({ text }) => ({ words: text.split(' ').length }) }))
