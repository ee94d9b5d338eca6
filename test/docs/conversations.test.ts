/** The manual's chat agents, before a real gateway and a scripted model server. */
import { expect, it, onTestFinished } from 'vitest'
import { call, modelServer } from '../agent/ai-sdk/model-server.js'
import { codeOf } from './manual.js'
import { project } from './project.js'

const user = (content: string) => ({ role: 'user', content })

/** Serves the agent in the page's `file`, aimed at a scripted model. */
async function chatWith(page: string, file: string, agent_id: string) {
  const model = await modelServer()
  onTestFinished(model.close)
  const { write, serve } = project(page)
  write(file, codeOf(page, `// ${file}`).replace('http://127.0.0.1:8080/v1', model.url))
  const yaml = codeOf(page, 'type: stdio').replace(/\w+: \{/, `${agent_id}: {`)
  const gateway = await serve(yaml.replace('agent.ts', file))
  const meta = { conversation_id: 'c1' }
  const say = (text: string) =>
    gateway.run({ agent_id, action: 'chat', input: { messages: [user(text)] }, meta })
  return { model, gateway, say }
}

it("the README's chat agent is at most ten lines", () => {
  expect(codeOf('README.md', '// bot.ts').trimEnd().split('\n').length).toBeLessThanOrEqual(10)
})

it("the README's chat agent remembers, and counts its tokens", async () => {
  const { model, gateway, say } = await chatWith('README.md', 'bot.ts', 'bot')
  model.script(['Hello, ', 'Ann.'], ['Ann.'])
  await say('I am Ann.')
  const { id, data } = await say('Who am I?')
  expect(data).toEqual({ text: 'Ann.' })
  expect(model.requests[1].messages).toEqual([
    { role: 'system', content: 'Be brief.' },
    user('I am Ann.'),
    { role: 'assistant', content: 'Hello, Ann.' },
    user('Who am I?'),
  ])
  expect((await gateway.snapshot(id)).usage).toEqual({ input_tokens: 10, output_tokens: 3 })
})

it("the guide's support agent looks up an order", async () => {
  const { model, say } = await chatWith('docs/guides/chat.md', 'agent.ts', 'support')
  model.script([call('find', { order: 7 })], ['Shipped.'])
  expect((await say('Where is order 7?')).data).toEqual({ text: 'Shipped.' })
  expect(model.requests[1].messages.at(-1).content).toBe('{"order":7,"status":"shipped"}')
})
