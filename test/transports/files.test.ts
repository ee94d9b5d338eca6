import * as fs from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { loadConfig } from '../../src/gateway/config/load.js'
import { Inbox } from '../../src/gateway/edges/files/inbox.js'
import { sourcesOf, watchSources } from '../../src/tooling/dev/watch.js'
import { missing, ownRedis } from '../cluster/rig.js'
import { tempFolder } from '../support/folder.js'
import { spawnGateway, writeConfig } from '../support/gateway-process.js'
import { buildGateway, startGateway, type Config } from '../support/gateway.js'
import {
  echoOrHold,
  holdAndResume,
  rawAgent,
  resumableContract,
  type Script,
} from '../support/raw-agent.js'

const request = (input: object = {}, fields: object = {}, version = '1.2') =>
  JSON.stringify(
    { version, type: 'request', payload: { agent_id: 'worker', action: 'work', input, ...fields } },
    null,
    '\t',
  )

async function project({ files, ...rest }: Config = {}, script: Script = echoOrHold) {
  const folder = tempFolder()
  const [inbox, outbox] = [join(folder, 'in'), join(folder, 'deep', 'out')]
  const agent = await rawAgent(script, resumableContract())
  const config = { files: { inbox, outbox, ...files }, agents: { worker: agent.config }, ...rest }
  const waiting = (name: string) => fs.readdirSync(inbox).includes(name)
  function save(name: string, contents: string | Buffer) {
    fs.mkdirSync(inbox, { recursive: true })
    fs.writeFileSync(join(inbox, name), contents)
  }
  async function response(name: string) {
    await expect.poll(() => !waiting(name) && fs.existsSync(join(outbox, name))).toBe(true)
    return JSON.parse(fs.readFileSync(join(outbox, name), 'utf8'))
  }
  const payload = async (name: string) => (await response(name)).payload
  const start = () => startGateway(config, folder)
  return { folder, inbox, outbox, agent, config, waiting, save, response, payload, start }
}

const warned = (logs: any[], text: string) =>
  expect.poll(() => logs.some(({ msg }) => msg.includes(text))).toBe(true)

test('files with one conversation_id are turns of a conversation', async () => {
  const { save, payload, start, agent } = await project({}, (attempt) =>
    attempt.begin().complete({ text: 'Hi' }),
  )
  await start()
  for (const content of ['One', 'Two']) {
    const meta = { conversation_id: 'c1' }
    save(`${content}.json`, request({ messages: [{ role: 'user', content }] }, { meta }))
    expect((await payload(`${content}.json`)).status).toBe('success')
  }
  const { messages } = agent.attempts[1]!.request.input
  expect(messages.map(({ content }: any) => content)).toEqual(['One', 'Hi', 'Two'])
})

test('files as editors save them give the same result as a clean one', async () => {
  const { save, response, start, inbox, outbox } = await project()
  const gateway = await start()
  const input = { text: 'déjà vu' }
  const text = request(input)
  const files = {
    'clean.json': JSON.stringify(JSON.parse(text)),
    'bom.json': `\ufeff${text}`,
    'crlf.json': `\r\n${text.replaceAll('\n', '\r\n')}\r\n\r\n`,
    'Résumé (copy 2).json': text,
    'de\u0301compose\u0301.json': text,
    'LOUD.JSON': text,
    [`${'n'.repeat(250)}.json`]: text,
    'old.json': request(input, {}, '1.0'),
  }
  for (const [name, contents] of Object.entries(files)) save(name, contents)
  for (const name of Object.keys(files)) {
    expect(await response(name)).toMatchObject({
      version: name === 'old.json' ? '1.0' : '1.2',
      type: 'response',
      payload: { status: 'success', data: input },
    })
  }
  await expect.poll(() => fs.readdirSync(inbox)).toEqual([])
  expect(fs.readdirSync(outbox)).toHaveLength(8)
  const { runs } = (await (await fetch(`${gateway.url}/api/paperclip/runs`)).json()) as any
  expect(runs.map((run: any) => run.user_id)).toEqual(Array(8).fill('files'))
})

test.runIf(process.platform === 'linux')('a name that is not UTF-8 is answered', async () => {
  const { start, inbox, outbox } = await project()
  await start()
  const named = (folder: string) => Buffer.from(`${folder}/café.json`, 'latin1')
  fs.writeFileSync(named(inbox), request())
  await expect.poll(() => fs.existsSync(named(outbox))).toBe(true)
})

test('a bad file gets an error that names the cause, and is kept', async () => {
  const { save, payload, start, inbox, folder, agent } = await project({
    files: { incomplete_ms: 1 },
    paperclip: { max_message_bytes: 1000 },
  })
  const cancel = { paperclip_id: `pc-${crypto.randomUUID()}` }
  const cases: [string, string | Buffer, RegExp][] = [
    ['empty.json', '', /is empty/],
    ['cut.json', request().slice(0, 30), /not UTF-8 JSON.*whole request/],
    ['wide.json', Buffer.from(`\ufeff${request()}`, 'utf16le'), /not UTF-16/],
    ['typo.json', request({}, { agent_id: 'wroker' }), /no agent "wroker"/],
    ['cancel.json', JSON.stringify({ version: '1.2', type: 'cancel', payload: cancel }), /HTTP/],
    ['huge.json', '', /3000000000 bytes.*max_message_bytes is 1000/],
  ]
  for (const [name, contents] of cases) save(name, contents)
  fs.truncateSync(join(inbox, 'huge.json'), 3e9)
  fs.writeFileSync(join(folder, 'elsewhere'), request())
  fs.symlinkSync(join(folder, 'elsewhere'), join(inbox, 'link.json'))
  cases.push(['link.json', '', /symbolic link/])
  await start()
  for (const [name, , cause] of cases) expect((await payload(name)).metadata.error).toMatch(cause)
  await expect.poll(() => fs.readdirSync(join(inbox, '.refused'))).toHaveLength(cases.length)
  expect(agent.attempts).toEqual([])
})

test('half-written files are waited for, and other things are left alone', async () => {
  const { save, payload, start, inbox, outbox } = await project({
    files: { max_concurrent: 1, incomplete_ms: 600_000 },
  })
  const others = ['.hidden.json', '.#a.json', '~$a.json', 'a.json~', 'a.json.swp', 'a.tmp']
  for (const name of others) save(name, request())
  fs.mkdirSync(join(inbox, 'folder.json'))
  const bytes = Buffer.from(request({ text: 'é' }))
  const cuts = [0, 20, bytes.indexOf('é') + 1]
  for (const cut of cuts) save(`${cut}.json`, bytes.subarray(0, cut))
  save('whole.json', bytes)
  await start()
  await payload('whole.json')
  // Files are taken one at a time, oldest first, so all the others have had their turn before this.
  save('later.json', bytes)
  await payload('later.json')
  expect(fs.readdirSync(outbox).sort()).toEqual(['later.json', 'whole.json'])
  for (const cut of cuts) fs.appendFileSync(join(inbox, `${cut}.json`), bytes.subarray(cut))
  for (const cut of cuts) expect((await payload(`${cut}.json`)).data).toEqual({ text: 'é' })
  await expect.poll(() => fs.readdirSync(inbox).sort()).toEqual([...others, 'folder.json'].sort())
})

test('saving a request again runs it again, unless it has its own id', async () => {
  const { save, payload, start, agent } = await project()
  await start()
  const paperclip_id = `pc-${crypto.randomUUID()}`
  for (const runs of [2, 3]) {
    save('a.json', request())
    save('b.json', request({}, { paperclip_id }))
    await payload('a.json')
    expect((await payload('b.json')).metadata.paperclip_id).toBe(paperclip_id)
    expect(agent.attempts).toHaveLength(runs)
  }
})

test('a file replaced while its run is live gets the answer to its new contents', async () => {
  const { save, payload, start, agent } = await project()
  await start()
  save('a.json', request({ hold: true }))
  const first = await agent.attempt()
  save('a.json', request({ second: true }))
  first.complete({ first: true })
  expect((await payload('a.json')).data).toEqual({ second: true })
})

test('a save just before the removal is not removed', async () => {
  const { save, inbox } = await project()
  save('a.json', 'old')
  const stats = fs.statSync(join(inbox, 'a.json'))
  save('a.json', 'newer')
  await new Inbox(inbox).remove({ name: 'a.json', stats }, false)
  expect(fs.readdirSync(inbox)).toEqual(['a.json'])
})

test('a file waits while the gateway is overloaded', async () => {
  const { save, payload, start, agent } = await project({ paperclip: { max_live_runs: 1 } })
  const { logs } = await start()
  save('a.json', request({ hold: true }))
  const first = await agent.attempt()
  save('b.json', request())
  await warned(logs, 'cannot run')
  first.complete()
  expect((await payload('b.json')).status).toBe('success')
})

test('a backlog far past max_live_runs is answered, each file once', async () => {
  const { save, payload, start, agent, inbox } = await project({ paperclip: { max_live_runs: 20 } })
  const count = 300
  for (let n = 0; n < count; n++) save(`${n}.json`, request({ n }))
  await start()
  await expect.poll(() => fs.readdirSync(inbox).length, { timeout: 60_000 }).toBe(0)
  for (let n = 0; n < count; n++) expect((await payload(`${n}.json`)).data).toEqual({ n })
  expect(agent.attempts).toHaveLength(count)
})

test('an outbox that cannot be written loses nothing', async () => {
  const { save, payload, start, agent, outbox, waiting } = await project()
  const { logs } = await start()
  fs.rmdirSync(outbox)
  fs.writeFileSync(outbox, '')
  save('a.json', request({ n: 1 }))
  await warned(logs, 'cannot write')
  expect(waiting('a.json')).toBe(true)
  fs.rmSync(outbox)
  expect((await payload('a.json')).data).toEqual({ n: 1 })
  expect(agent.attempts).toHaveLength(1)
})

describe('the next gateway answers without a second run', () => {
  test.for(['SIGKILL', 'SIGTERM'] as const)('after %s in mid-run', async (signal) => {
    const { save, payload, agent, config, folder, outbox } = await project({}, holdAndResume)
    const gateway = await spawnGateway(config, folder)
    save('a.json', request())
    const { paperclip_id } = (await agent.attempt()).request
    const run = `${gateway.url}/api/paperclip/runs/${paperclip_id}`
    await expect.poll(async () => ((await (await fetch(run)).json()) as any).last_seq).toBe(1)
    await gateway.stop(signal)
    expect(fs.readdirSync(outbox)).toEqual([])
    await gateway.successor()
    const resumed = await agent.attempt(1)
    expect(resumed.request).toMatchObject({ paperclip_id, resume_after: expect.any(Number) })
    resumed.complete({ n: 1 })
    expect((await payload('a.json')).data).toEqual({ n: 1 })
    expect(agent.attempts).toHaveLength(2)
  })

  test('after SIGKILL at each step that follows the run', async () => {
    const { save, payload, agent, config, folder, inbox, outbox } = await project()
    const gateway = await spawnGateway(config, folder)
    const names = ['unwritten.json', 'written.json', 'aside.json']
    for (const name of names) fs.mkdirSync(join(outbox, name))
    for (const name of names) save(name, request({ name }))
    await expect
      .poll(() => gateway.logs.filter(({ msg }) => msg.includes('cannot write')))
      .toHaveLength(3)
    await gateway.stop('SIGKILL')

    // The later steps are too brief to aim a signal at, so this lays out what each would leave.
    for (const name of names) fs.rmdirSync(join(outbox, name))
    fs.writeFileSync(join(outbox, '.paperclip-draft-1'), '{"vers')
    fs.writeFileSync(join(outbox, 'written.json'), '{}')
    fs.mkdirSync(join(inbox, '.paperclip-aside-1'))
    fs.renameSync(join(inbox, 'aside.json'), join(inbox, '.paperclip-aside-1', 'aside.json'))

    await gateway.successor()
    for (const name of names) expect((await payload(name)).data).toEqual({ name })
    await expect.poll(() => fs.readdirSync(inbox)).toEqual([])
    expect(fs.readdirSync(outbox)).toHaveLength(3)
    expect(agent.attempts).toHaveLength(3)
  })
})

test.skipIf(missing)('two gateways on one inbox run each file once', async () => {
  const redis = await ownRedis()
  const store = { type: 'redis', url: redis.url }
  const { save, payload, start, agent } = await project({ store })
  await Promise.all([start(), start()])
  for (let n = 0; n < 40; n++) save(`${n}.json`, request({ n }))
  for (let n = 0; n < 40; n++) expect((await payload(`${n}.json`)).data).toEqual({ n })
  expect(agent.attempts).toHaveLength(40)
})

test('start-up refuses folders that cannot work', async () => {
  const folder = tempFolder()
  const inbox = join(folder, 'in')
  const open = (files: object) => buildGateway({ files })
  fs.symlinkSync(inbox, join(folder, 'alias'))
  fs.writeFileSync(join(folder, 'file'), '')
  await expect(open({ inbox, outbox: `${inbox}/` })).rejects.toThrow('the same folder')
  await expect(open({ inbox, outbox: join(folder, 'alias') })).rejects.toThrow('the same folder')
  await expect(open({ inbox, outbox: join(folder, 'file') })).rejects.toThrow('outbox cannot be')
  await expect(open({ inbox: '.', outbox: inbox })).rejects.toThrow("project's own folder")
})

test('paperclip dev takes neither requests nor responses for edits', async () => {
  const { save, payload, start, config, folder } = await project()
  const agents = { local: { type: 'stdio', command: ['node', 'agent.mjs'] } }
  const file = writeConfig({ ...config, agents }, folder)
  const changes = new Set<string>()
  const sources = sourcesOf(file, loadConfig(file))
  const watcher = await watchSources(sources, (path) => changes.add(path), expect.unreachable)
  onTestFinished(() => watcher.close())
  await start()
  save('a.json', request())
  await payload('a.json')
  fs.writeFileSync(join(folder, 'agent.mjs'), '')
  await expect.poll(() => [...changes]).toEqual([join(folder, 'agent.mjs')])
})
