// Plain JavaScript, since a TypeScript loader would count in its memory and its start-up time.
import { defineContract } from 'paperclip-protocol'
import { createAgent, serveStdio } from 'paperclip-protocol/agent'
import { z } from 'zod'

const text = z.object({ text: z.string() })
const contract = defineContract({
  agent_id: 'bench',
  version: '1.0.0',
  actions: { echo: { input: text, output: text } },
})

serveStdio(createAgent(contract, { echo: async ({ text }) => ({ text }) }))
