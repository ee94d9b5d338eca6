import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { SECRET } from '../backends/subject.js'
import { cuttingProxy } from '../support/cutting-proxy.js'
import { tempFolder } from '../support/folder.js'
import { startGateway } from '../support/gateway.js'
import { names } from '../support/journal.js'
import { fixture, missing, python, sdk, uvicorn } from './python.js'

const patiently = { timeout: 30_000 }
const TOOLS = join(fixture, 'durable')

type Env = Record<string, string>
type Signal = 'SIGKILL' | 'SIGTERM'

/** The gateway starts the next process by itself. */
async function overStdio(env: Env) {
  const command = [python, '-S', '-m', 'paperclip_protocol', 'serve', TOOLS, '--park-after-ms=50']
  return {
    config: { type: 'stdio', command, env },
    replace: async (pid: number, signal: Signal) => void process.kill(pid, signal),
    cut() {},
  }
}

async function overHttp(env: Env) {
  const target = new URL('http://127.0.0.1')
  const proxy = await cuttingProxy(target)
  onTestFinished(() => proxy.close())
  async function deploy() {
    const { port, child } = await uvicorn({ ...env, TOOLS, SECRET, GRACE_MS: '60000' })
    target.port = port
    return child
  }
  let child = await deploy()
  return {
    config: { type: 'http', url: `${proxy.url}/api/paperclip/trigger`, scope_secret: SECRET },
    async replace(_: number, signal: Signal) {
      child.kill(signal)
      await once(child, 'exit')
      child = await deploy()
    },
    cut: proxy.cut,
  }
}

async function start(serve: typeof overStdio | typeof overHttp, paperclip = {}) {
  const FOLDER = tempFolder()
  const open = (...gates: string[]) =>
    gates.forEach((gate) => writeFileSync(join(FOLDER, gate), ''))
  open('notes')
  const agent = await serve({ FOLDER, PYTHONPATH: sdk })
  const worker = { ...agent.config, may_call: ['worker'], retry: { base_delay_ms: 0 } }
  const config = { agents: { worker }, paperclip }
  const gateway = await startGateway(config)
  /** The words after `first` of each line that begins with it. */
  const notes = (first: string) =>
    readFileSync(join(FOLDER, 'notes'), 'utf8')
      .split('\n')
      .map((line) => line.split(' '))
      .filter(([word]) => word === first)
      .map((words) => words.slice(1))
  return {
    agent,
    config,
    gateway,
    open,
    notes,
    /** Waits until `count` bodies of the step have begun, and gives their process. */
    async inStep(name: string, count = 1) {
      await expect.poll(() => notes(name), patiently).toHaveLength(count)
      return Number(notes(name).at(-1)![1])
    },
    async questionOf(id: string): Promise<string> {
      const stream = await gateway.watch(`/runs/${id}/events`)
      const { payload } = await stream.until('input_required')
      stream.close()
      return payload.question_id
    },
  }
}

/** The text that a reader ends with. */
const textOf = (events: any[]): string =>
  events
    .slice(events.findLastIndex(({ event }) => event === 'retrying') + 1)
    .map(({ event, payload }) => (event === 'delta' ? payload.text : ''))
    .join('')

const wordsOf = (events: any[]) => textOf(events).split(' ').sort()
const ALL_WORDS = ['begin', 'end', 'load', 'mail', 'pay']

describe.skipIf(missing).each([
  ['over stdio', overStdio],
  ['over HTTP', overHttp],
])('a durable Python agent %s', (_, serve) => {
  it('outlives a SIGKILL, and runs again only the step that it was in', async () => {
    const { agent, gateway, open, notes, inStep } = await start(serve)
    open('load', 'mail')
    const plain = await gateway.start({ action: 'pay' })
    const parallel = await gateway.start({ action: 'pay_async' })
    const careful = await gateway.start({ action: 'pay', input: { once: true } })
    const pid = await inStep('pay', 3)
    await expect
      .poll(async () => (await gateway.get(`/runs/${parallel}/steps`)).body.steps, patiently)
      .toHaveLength(1)
    await agent.replace(pid, 'SIGKILL')
    await inStep('pay', 5)
    open('pay')

    for (const id of [plain, parallel]) {
      const events = await gateway.journal(id)
      expect(events.at(-1).payload).toMatchObject({ data: 'pay' })
      expect(names(events)).toContain('retrying')
      expect(wordsOf(events)).toEqual(ALL_WORDS)
    }
    expect((await gateway.journal(careful)).at(-1).payload.data).toBe('step_interrupted')
    expect(notes('load')).toHaveLength(3)
    expect(notes('pay')).toHaveLength(5)
    expect(new Set(notes('pay').map(([key]) => key)).size).toBe(3)
  })

  it('finishes its steps on a deploy, and goes on in the next process', async () => {
    const { agent, gateway, open, notes, inStep } = await start(serve)
    open('load', 'mail')
    const ids = [
      await gateway.start({ action: 'pay', input: { once: true } }),
      await gateway.start({ action: 'pay_async' }),
    ]
    const pid = await inStep('pay', 2)
    const replaced = agent.replace(pid, 'SIGTERM')
    await expect
      .poll(async () => (await gateway.call({ action: 'census' })).code, patiently)
      .toBe('rejected')
    open('pay')
    await replaced

    for (const id of ids) {
      const events = await gateway.journal(id)
      expect(events.at(-1).payload).toMatchObject({ data: 'pay' })
      expect(names(events)).not.toContain('retrying')
      expect(wordsOf(events)).toEqual(ALL_WORDS)
    }
    expect(notes('pay')).toHaveLength(2)
    expect(notes('mail').map(([, by]) => Number(by) === pid)).toEqual([false, false])
  })

  it('parks for a question, a sleep and a child, and holds nothing meanwhile', async () => {
    const { gateway, notes, questionOf } = await start(serve)
    const census = async () => (await gateway.call({ action: 'census' })).data
    const idle = await census()
    const actions = ['approve', 'approve_async', 'delegate', 'relay']
    const ids = await Promise.all(actions.map((action) => gateway.start({ action })))
    const questions = await Promise.all(ids.map(questionOf))
    await expect.poll(census, patiently).toEqual(idle)

    for (const [at, id] of ids.entries())
      expect((await gateway.answer(id, true, questions[at])).status).toBe(200)
    for (const [at, id] of ids.entries()) {
      const events = await gateway.journal(id)
      expect(events.at(-1).payload.data).toEqual({ value: true, user_id: 'local' })
      expect(events.at(-1).attempt).toBeGreaterThan(1)
      expect(names(events)).not.toContain('retrying')
      expect(textOf(events)).toBe(actions[at] === 'delegate' ? '' : 'asking end')
    }
    for (const id of ids.slice(2)) expect(await gateway.list(`parent_id=${id}`)).toHaveLength(1)
    expect(notes('caught')).toEqual([])

    const impatient = await gateway.run({ action: 'impatient' })
    expect(impatient.data).toEqual(['timeout', 'cancelled'])
    expect(names(impatient.events).filter((name) => name.endsWith('closed'))).toHaveLength(2)
  })

  it('retries only a failed step, names bad input, and keeps steps for a rerun', async () => {
    const { gateway, open, notes } = await start(serve)
    expect((await gateway.call({ action: 'flaky' })).data).toBe(2)
    expect([notes('load').length, notes('fetch').length]).toEqual([1, 2])

    const faults = {
      date: /"report".*result\/at is of type datetime.*Return plain JSON/,
      large: /"report".*max_message_bytes.*return a reference/,
      twice: /"load" is used twice.*its own/,
    }
    const failed = []
    for (const [fault, message] of Object.entries(faults)) {
      const { id, metadata } = await gateway.run({ action: 'bad', input: { fault } })
      expect(metadata.error).toMatch(message)
      failed.push({ action: 'bad', input: { fault }, meta: { rerun_of: id } })
    }
    open('fixed')
    for (const rerun of failed) expect((await gateway.call(rerun)).data).toBe('fixed')
    expect(notes('load')).toHaveLength(4)
  })

  it('replays a history that is larger than a message', async () => {
    const { gateway, notes } = await start(serve)
    expect((await gateway.call({ action: 'long' })).data).toBe(12)
    expect(notes('[11,')).toEqual([['1]'], ['1]']])
  })
})

describe.skipIf(missing)('a durable Python agent', () => {
  it('takes a reattachment for the ack that it lost', async () => {
    const { agent, gateway, open, notes, inStep } = await start(overHttp)
    const id = await gateway.start({ action: 'pay' })
    for (const step of ['load', 'pay', 'mail']) {
      await inStep(step)
      open(step)
      agent.cut()
    }
    const events = await gateway.journal(id)
    expect([events.at(-1).attempt, textOf(events)]).toEqual([1, 'begin load pay mail end'])
    expect(notes('pay')).toHaveLength(1)
  })

  it('parks when the gateway that started it stops', async () => {
    const { config, gateway, open, notes, inStep } = await start(overStdio, {
      shutdown_grace_ms: 30_000,
    })
    open('load', 'mail')
    const id = await gateway.start({ action: 'pay', input: { once: true } })
    await inStep('pay')
    const closed = gateway.instance.close()
    open('pay')
    await closed
    const events = await (await startGateway(config, gateway.folder)).journal(id)
    expect(names(events)).not.toContain('retrying')
    expect(textOf(events)).toBe('begin load pay mail end')
    expect(notes('pay')).toHaveLength(1)
  })
})
