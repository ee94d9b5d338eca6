/** A durable chat agent for a test to kill. Its tools write to a file each time that they run. */
import { appendFileSync, writeFileSync } from 'node:fs'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { stepCountIs, tool } from 'ai'
import { z } from 'zod'
import { chatHandler } from '../../../src/agent/ai-sdk/index.js'
import { createAgent, serveStdio } from '../../../src/agent/index.js'
import { chatAction, defineContract } from '../../../src/protocol/index.js'

const [baseURL, folder] = process.argv.slice(2)
writeFileSync(`${folder}/pid`, String(process.pid))

const logging = (name: string, needsApproval = false) =>
  tool({
    inputSchema: z.object({}),
    needsApproval,
    execute: () => (appendFileSync(`${folder}/tools`, `${name}\n`), 'done'),
  })

const actions = { chat: chatAction({ durable: true }) }
const chat = chatHandler({
  model: createOpenAICompatible({ name: 'scripted', baseURL })('small'),
  tools: { find: logging('find'), refund: logging('refund', true) },
  stopWhen: stepCountIs(10),
})
serveStdio(createAgent(defineContract({ agent_id: 'child', version: '1', actions }), { chat }))
