/** The programs that call a gateway from outside a browser. */
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { parse } from 'yaml'
import { caller } from '../support/caller.js'
import { rawAgent } from '../support/raw-agent.js'
import { mosquitto, mqttCaller, startBroker } from '../transports/mqtt-rig.js'
import { withAssistant, withDocuments } from './agents.js'
import { codeOf, ROOT } from './manual.js'
import { project } from './project.js'

describe('docs/reference/client.md', () => {
  const page = 'docs/reference/client.md'

  it('waits for one result, and streams another', async () => {
    const { write, serve, runTypeScript } = project()
    write('contract.ts', readFileSync(join(ROOT, 'examples/documents/contract.ts'), 'utf8'))
    const gateway = await serve('', await withDocuments())
    const printed = await runTypeScript(gateway.aim(codeOf(page, 'run.events()')))

    const runs = await Promise.all((await gateway.list()).map(gateway.snapshot))
    const [streamed, awaited] = runs.map(({ response }) => response.data)
    expect(printed).toContain(awaited.keywords[0])
    expect(printed).toContain(streamed.summary)
  })

  it('calls over a WebSocket', async () => {
    const { serve, runTypeScript } = project()
    const gateway = await serve('', await withAssistant())
    const printed = await runTypeScript(`
      import { WebSocket } from 'ws'
      ${gateway.aim(codeOf(page, 'webSocket()')).replace('webSocket()', 'webSocket(WebSocket)')}
      const messages = [{ role: 'user', content: 'Hi' }]
      console.log((await client.call('assistant', 'chat', { messages })).data.text)`)
    expect(printed).toBe('You said: Hi\n')
  })

  it('passes its own test of a scripted client', async () => {
    const code = `${codeOf(page, 'scriptedClient(')}console.log(client.calls.length)`
    expect(await project().runTypeScript(code)).toBe('1\n')
  })
})

describe('docs/reference/bridges.md', () => {
  const page = 'docs/reference/bridges.md'

  it('calls over A2A', async () => {
    const { serve, runTypeScript } = project()
    const gateway = await serve(codeOf(page, 'bridges:'), await withDocuments())
    const printed = await runTypeScript(gateway.aim(codeOf(page, 'ClientFactory')))
    const { response } = await gateway.snapshot((await gateway.list())[0])
    expect(printed).toContain(JSON.stringify(response.data))
  })

  it('calls over AG-UI, and answers a question', async () => {
    const { serve, runTypeScript } = project()
    const gateway = await serve(codeOf(page, 'bridges:'), await withAssistant('May I?'))
    const steps = [codeOf(page, 'new HttpAgent'), codeOf(page, 'pendingInterrupts')]
    const code = [...steps, 'console.log(agent.messages.at(-1).content)'].join('\n')
    expect(await runTypeScript(gateway.aim(code))).toMatch(/You said: Hello\n$/)
  })
})

describe("the transports, with the first guide's agent", () => {
  const guide = 'docs/guides/actions.md'
  const agents = codeOf(guide, 'greeter: {')
  const greeting = { greeting: 'Hello, Ada' }

  /** The guide's project, without the pauses that let a reader watch it stream. */
  function greeter() {
    const made = project(guide)
    made.write('agent.ts', codeOf(guide, '// agent.ts').replace('(200,', '(0,'))
    return made
  }

  it('calls over a bare WebSocket', async () => {
    const { write, start, serve } = greeter()
    const code = (await serve(agents)).aim(
      codeOf('docs/reference/transports/websocket.md', 'new WebSocket'),
    )
    const file = write('program.js', `import { WebSocket } from 'ws'\n${code}`)
    const [, event] = await start(process.execPath, file)(/event: '(completed|failed)'/)
    expect(event).toBe('completed')
  })

  it('calls by saving a file', async () => {
    const page = 'docs/reference/transports/files.md'
    const { folder, run, serve } = greeter()
    await serve(agents + codeOf(page, 'inbox:'))
    const response = JSON.parse(await run('sh', '-ec', codeOf(page, 'inbox/first.json')))
    expect(response.payload.data).toEqual(greeting)
    expect(existsSync(join(folder, 'inbox/first.json'))).toBe(false)
  })

  // Another client publishes the command's message, since mosquitto_rr is a package of its own.
  it.skipIf(!mosquitto)('calls over MQTT', async () => {
    const page = 'docs/reference/transports/mqtt.md'
    const { url } = await startBroker()
    const mqtt = { ...parse(codeOf(page, 'mqtt:')).mqtt, url }
    await greeter().serve(agents, { mqtt })
    const command = /-t (\S+) -e (\S+) -m[^']*'(.*)'/.exec(codeOf(page, 'mosquitto_rr'))!
    const [, topic, responseTopic, message] = command
    const { client, received } = await mqttCaller(url, responseTopic)

    // As the page says: the broker drops a request until the gateway has subscribed.
    const properties = { responseTopic, correlationData: Buffer.from('once') }
    const send = () => client.publishAsync(topic, message, { qos: 1, properties })
    await expect.poll(() => send().then(() => received[0]?.payload.data)).toEqual(greeting)
  })
})

it("lets in the sign-in guide's token, with its scopes", async () => {
  const page = 'docs/guides/sign-in.md'
  vi.stubEnv('JWT_SECRET', 'x'.repeat(32))
  onTestFinished(() => void vi.unstubAllEnvs())
  const { serve, runTypeScript } = project()
  const agent = await rawAgent()
  const yaml = codeOf(page, 'requires_scope').replace('http://127.0.0.1:9000', agent.config.url)
  const { url } = await serve(yaml)
  const sign = "console.log(await tokenFor('ada', ['hr']), await tokenFor('bob'))"
  const tokens = (await runTypeScript(codeOf(page, '// token.ts') + sign)).trim().split(' ')
  const calls = tokens.map((token) => caller(url, token).call({ agent_id: 'payroll' }))
  expect((await Promise.all(calls)).map(({ status }) => status)).toEqual([200, 403])
})

it('mounts the gateway in Express, as docs/guides/frameworks.md does', async () => {
  const { write, start } = project('docs/reference/agents.md')
  write('agent.mjs', "import 'tsx'\nawait import('./main.ts')")
  const code = codeOf('docs/guides/frameworks.md', 'express()').replace(
    "3000, '127.0.0.1'",
    "0, '127.0.0.1', function () { console.log(`port ${this.address().port}.`) }",
  )
  const [, port] = await start(process.execPath, write('app.js', code))(/port (\d+)\./)
  const agents = async () => (await fetch(`http://127.0.0.1:${port}/api/paperclip/agents`)).json()
  await expect.poll(agents).toMatchObject({ agents: [{ agent_id: 'words' }] })
})
