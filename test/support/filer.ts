/** An agent that reads and writes files, and a gateway in front of it. */
import { onTestFinished } from 'vitest'
import { z } from 'zod'
import { createAgent, serveHttp } from '../../src/agent/index.js'
import { createClient } from '../../src/client/index.js'
import { chatAction, defineContract, file } from '../../src/protocol/index.js'
import { cuttingProxy } from './cutting-proxy.js'
import { startGateway, type Config } from './gateway.js'

const notes = file({ types: ['text/*'], max_bytes: 1000 })
const output = z.object({ copy: file() })

export const filer = defineContract({
  agent_id: 'filer',
  version: '1',
  actions: {
    copy: { input: z.object({ doc: file() }), output },
    read: { input: z.object({ docs: z.array(notes) }), output: z.string() },
    ask: { output: z.string() },
    delegate: { output: z.string() },
    shout: { durable: true, input: z.object({ doc: notes }), output },
    broken: {},
    chat: chatAction(),
  },
})

export const agent = createAgent(
  filer,
  {
    async copy({ doc }, run) {
      const { body } = await run.open(doc)
      return { copy: await run.save(`copy of ${doc.name}`, body!, { type: doc.type }) }
    },
    async read({ docs }, run) {
      const texts = await Promise.all(docs.map(async (doc) => (await run.open(doc)).text()))
      return texts.join('+')
    },
    ask: async (_, run) => (await run.open(await run.ask('Which?', notes))).text(),
    async delegate(_, run) {
      const docs = [await run.save('a.txt', 'saved'), new Blob(['blob'], { type: 'text/plain' })]
      return (await run.call('filer', 'read', { docs })).data as string
    },
    async shout({ doc }, run) {
      const copy = await run.step('shout', async () =>
        run.save('loud.txt', (await (await run.open(doc)).text()).toUpperCase()),
      )
      await run.sleep('rest', 100)
      await run.step('check', async () => (await run.open(copy)).text())
      return { copy }
    },
    async broken(_, run) {
      async function* pieces() {
        yield 'half'
        throw new RangeError('No more.')
      }
      return run.save('half.txt', pieces()).catch((error: Error) => error.name)
    },
    async chat({ messages }, run) {
      const parts = messages.flatMap(({ content }) => (Array.isArray(content) ? content : []))
      const files = parts.flatMap((part) => (part.type === 'file' ? part.file : []))
      const texts = await Promise.all(files.map(async (one) => (await run.open(one)).text()))
      return { text: `Read: ${texts.join('+')}` }
    },
  },
  { park_after_ms: 20 },
)

export const textFile = (text: string, name = 'notes.txt') =>
  new File([text], name, { type: 'text/plain' })

export async function startFiler(config: Config = {}) {
  const { url, close } = await serveHttp(agent, { port: 0 })
  onTestFinished(close)
  const agents = { filer: { type: 'http', url, may_call: ['filer'] } }
  const gateway = await startGateway({ agents, ...config })
  const proxy = await cuttingProxy(gateway.url)
  onTestFinished(() => proxy.close())
  const uploads = () => proxy.requests.filter((line) => /^POST .*\/files/.test(line)).length
  return { gateway, proxy, uploads, client: createClient({ url: proxy.url }) }
}
