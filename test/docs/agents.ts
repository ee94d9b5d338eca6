/** The agents that the guides for callers take for granted. */
import { defineContract } from 'paperclip-protocol'
import { createAgent, serveHttp } from 'paperclip-protocol/agent'
import { onTestFinished } from 'vitest'
import { z } from 'zod'
import { agent as documents } from '../../examples/documents/agent.js'

const chat = {
  input: z.object({ messages: z.array(z.object({ role: z.string(), content: z.string() })) }),
  output: z.object({ text: z.string() }),
}

async function served(agent: Parameters<typeof serveHttp>[0]) {
  const { url, close } = await serveHttp(agent, { port: 0 })
  onTestFinished(close)
  return { type: 'http', url }
}

export const withDocuments = async () => ({ agents: { documents: await served(documents) } })

/** Stands in for a model: it repeats the last message, after asking `question` if there is one. */
export async function withAssistant(question?: string) {
  const contract = defineContract({ agent_id: 'assistant', version: '1.0.0', actions: { chat } })
  const assistant = createAgent(contract, {
    async chat({ messages }, run) {
      const allowed = !question || (await run.ask(question, z.boolean()))
      const text = allowed ? `You said: ${messages.at(-1)!.content}` : 'No.'
      run.delta(text)
      return { text }
    },
  })
  return { agents: { assistant: await served(assistant) } }
}
