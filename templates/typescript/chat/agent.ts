import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { stepCountIs, tool } from 'ai'
import { createAgent, serveStdio } from 'paperclip-protocol/agent'
import { chatHandler } from 'paperclip-protocol/agent/ai-sdk'
import { z } from 'zod'
import { assistant } from './contract.js'
import { standIn } from './stand-in.js'

// paperclip.yaml passes these on. Any other model of the AI SDK will do as well.
const { MODEL_URL: baseURL, MODEL, MODEL_API_KEY: apiKey } = process.env
const server =
  baseURL && createOpenAICompatible({ name: 'model', baseURL, apiKey, includeUsage: true })

const current_time = tool({
  description: 'Gives the date and time in a time zone, such as Europe/Paris.',
  inputSchema: z.object({ time_zone: z.string() }),
  execute: ({ time_zone }) => new Date().toLocaleString('en', { timeZone: time_zone }),
})

serveStdio(
  createAgent(assistant, {
    chat: chatHandler({
      model: server ? server(MODEL || 'default') : standIn,
      system: 'You are a helpful assistant. Answer briefly, in plain text.',
      tools: { current_time },
      stopWhen: stepCountIs(10),
    }),
  }),
)
