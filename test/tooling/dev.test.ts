import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { develop } from '../../src/tooling/dev/develop.js'
import { caller } from '../support/caller.js'
import { tempFolder } from '../support/folder.js'

const dist = (path: string) => new URL(`../../dist/${path}/index.js`, import.meta.url)

const agent = (word: string, first = '') => `
import fs from 'node:fs'
import { defineContract } from '${dist('protocol')}'
import { createAgent, serveStdio } from '${dist('agent')}'
${first}
const contract = defineContract({ agent_id: 'worker', version: '1.0.0', actions: { work: {} } })
serveStdio(createAgent(contract, {
  async work({ until }) {
    while (until && !fs.existsSync(until)) await new Promise((done) => setTimeout(done, 20))
    fs.writeFileSync('state.json', String(Math.random()))
    return { word: ${word}, pid: process.pid }
  },
}))`

const config = (more = '', script = 'agent.mjs') => `
paperclip: { handshake_timeout_ms: 20000, shutdown_grace_ms: 0 }
store: { path: runs.db }
agents:
  worker: { type: stdio, command: [node, ${script}] }
${more}`

async function dev(files: Record<string, string> = {}) {
  const folder = tempFolder()
  function write(name: string, text: string) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), text)
  }
  const all = { 'paperclip.yaml': config(), 'agent.mjs': agent('1'), ...files }
  for (const [name, text] of Object.entries(all)) write(name, text)

  let output = ''
  const stop = new AbortController()
  const say = (text: string) => void (output += `${text}\n`)
  const done = develop(join(folder, 'paperclip.yaml'), { port: 0 }, say, stop.signal)
  const close = () => (stop.abort(), done)
  onTestFinished(close)
  const says = (text: string) => expect.poll(() => output).toContain(text)
  await says('Watching')
  const gateway = caller(/is at (\S+),/.exec(output)![1])
  const work = async (fields?: object) => (await gateway.call(fields)).data
  const gives = (word: number, fields?: object) =>
    expect.poll(() => work(fields)).toMatchObject({ word })
  return { folder, write, says, work, gives, gateway, close, output: () => output }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

it.each<[string, (file: string) => void]>([
  ['in place', () => {}],
  ['after the old file is moved aside', (file) => renameSync(file, `${file}~`)],
  ['after its folder is removed', (file) => rmSync(dirname(file), { recursive: true })],
])('takes up a module that the agent imports, saved %s and then by a rename', async (_, first) => {
  const { folder, write, gives } = await dev({
    'agent.mjs': agent('word', "import word from './lib/word.mjs'"),
    'lib/word.mjs': 'export default 1',
  })
  const file = join(folder, 'lib/word.mjs')
  first(file)
  write('lib/word.mjs', 'export default 2')
  await gives(2)
  write('lib/word.mjs.tmp', 'export default 3')
  renameSync(`${file}.tmp`, file)
  await gives(3)
})

it('lets a live run end on the old process, and leaves none behind', async () => {
  const { write, work, gives, gateway, close } = await dev()
  const old = await work()
  const id = await gateway.start({ input: { until: 'go' } })
  await gateway.reaches(id, { status: 'running' })
  write('agent.mjs', agent('2'))
  await gives(2)
  write('go', '')
  await gateway.reaches(id, { status: 'completed' })
  await expect.poll(() => isAlive(old.pid)).toBe(false)
  const { pid } = await work()
  await close()
  expect(isAlive(pid)).toBe(false)
})

it('keeps the last good process through bad code and a bad command', async () => {
  const { write, says, work, gives } = await dev()
  const good = await work()
  write('paperclip.yaml', config('', 'misspelt.mjs'))
  await says('Its last good process keeps serving')
  expect(await work()).toEqual(good)
  write('paperclip.yaml', config())
  write('agent.mjs', 'const = 1')
  await says('worker | SyntaxError')
  expect(await work()).toEqual(good)
  write('agent.mjs', agent('2'))
  await gives(2)
})

it('recovers from an agent that was broken at the start', async () => {
  const { write, says, gives } = await dev({ 'agent.mjs': 'const = 1' })
  await says('Save a fix')
  write('agent.mjs', agent('2'))
  await gives(2)
})

it('keeps the last good configuration, and then takes a good one', async () => {
  const { write, says, work, gives, gateway } = await dev()
  const good = await work()
  write('paperclip.yaml', config('  other: { type: stdoi }'))
  await says('The last good configuration')
  await says('paperclip.yaml, line 6')
  expect(await work()).toEqual(good)

  const other = '  other: { type: stdio, command: [node, .tools/other.mjs] }'
  write('.tools/other.mjs', agent('7'))
  // A reload takes up webhooks, so they ask for no restart.
  const webhooks = `webhooks: { asks: { url: '${gateway.url}', secret: ${'a'.repeat(32)}, events: [input_required] } }`
  write(
    'paperclip.yaml',
    config(`${other}\nserver: { heartbeat_ms: 5 }\nbridges: [mcp]\n${webhooks}`),
  )
  await gives(7, { agent_id: 'other' })
  await says('To apply the change to server and bridges,')
  expect(await work()).toEqual(good)
  write('.tools/other.mjs', agent('8'))
  await gives(8, { agent_id: 'other' })
})

it('does not restart for data, the store, caches or packages', async () => {
  const { folder, write, work, gives, output } = await dev({ 'env/pyvenv.cfg': '' })
  await work()
  const files = ['out.log', 'node_modules/a/a.js', '.cache/a.js', 'env/a.py', '.#agent.mjs']
  for (const file of files) write(file, '')
  // Had any of those counted, it would be named before this edit, or along with it.
  write('agent.mjs', agent('2'))
  await gives(2)
  expect(new Set(output().match(/Changed: .*/g))).toEqual(
    new Set([`Changed: ${relative('.', join(folder, 'agent.mjs'))}`]),
  )
})

it('breaks the loop of an agent that writes code as it starts', async () => {
  const writes = "fs.writeFileSync('made.js', String(Math.random()))"
  const { write, says, gives } = await dev({ 'agent.mjs': agent('1', writes) })
  await says('made.js changes with every restart')
  write('agent.mjs', agent('2', writes))
  await gives(2)
})
