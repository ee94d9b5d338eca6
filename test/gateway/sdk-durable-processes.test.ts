/** A durable agent of the TypeScript SDK is killed and redeployed in the middle of a step. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describe, expect, it, onTestFinished } from 'vitest'
import { tempFolder } from '../support/folder.js'
import { startGateway } from '../support/gateway.js'
import { names, textOf } from '../support/journal.js'

const script = fileURLToPath(new URL('./sdk-durable-agent.js', import.meta.url))
const TEXT = 'begin first between slow last end'

async function overHttp(folder: string, port = '0') {
  const child = spawn(process.execPath, [script, folder, port])
  onTestFinished(() => void child.kill('SIGKILL'))
  const url = String((await once(child.stdout, 'data'))[0]).trim()
  const exited = once(child, 'exit')
  return { url, replace: () => exited.then(() => overHttp(folder, new URL(url).port)) }
}

async function inSlowStep(type: string, paperclip = {}) {
  const folder = tempFolder()
  const http = type === 'http' ? await overHttp(folder) : undefined
  const where = http ? { url: http.url } : { command: [process.execPath, script, folder] }
  const config = { paperclip, agents: { worker: { type, ...where, retry: { base_delay_ms: 1 } } } }
  const gateway = await startGateway(config, folder)
  const id = await gateway.start()
  const file = join(folder, 'ran')
  const lines = () => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : [])
  const ran = () => lines().map((line) => line.split(' '))
  await expect.poll(() => ran().at(-1)?.[0]).toBe('slow')
  return {
    gateway,
    id,
    ran,
    signal: (name: string) => process.kill(Number(ran()[0]![2]), name),
    release: () => writeFileSync(join(folder, 'go'), ''),
    replace: () => http?.replace(),
    successor: () => startGateway(config, folder),
  }
}

describe.each(['http', 'stdio'])('over %s', (type) => {
  it('SIGKILL runs only the unfinished step again, with its key', async () => {
    const { gateway, id, ran, signal, release, replace } = await inSlowStep(type)
    signal('SIGKILL')
    await replace()
    await expect.poll(() => ran().length).toBe(3)
    release()
    const events = await gateway.journal(id)
    expect(textOf(events)).toBe(TEXT)
    expect(names(events)).toContain('retrying')
    expect(ran().map(([name]) => name)).toEqual(['first', 'slow', 'slow', 'last'])
    const keys = ran().map(([, key]) => key)
    expect([keys[1], new Set(keys).size]).toEqual([keys[2], 3])
  })

  it('SIGTERM lets the step finish, and the next process goes on with no retry', async () => {
    const { gateway, id, ran, signal, release, replace } = await inSlowStep(type)
    signal('SIGTERM')
    release()
    await replace()
    const events = await gateway.journal(id)
    expect(textOf(events)).toBe(TEXT)
    expect(names(events)).not.toContain('retrying')
    const [first] = ran()
    const byFirstProcess = ran().map(([name, , pid]) => [name, pid === first![2]])
    expect(byFirstProcess.join(' ')).toBe('first,true slow,true last,false')
  })
})

it('a gateway that stops has its stdio agent park, and its successor goes on', async () => {
  const { gateway, id, ran, release, successor } = await inSlowStep('stdio', {
    shutdown_grace_ms: 20_000,
  })
  const closed = gateway.instance.close()
  await expect.poll(() => existsSync(join(gateway.folder, 'asked-to-park'))).toBe(true)
  release()
  await closed
  expect(ran().map(([name]) => name)).toEqual(['first', 'slow'])
  const events = await (await successor()).journal(id)
  expect(textOf(events)).toBe(TEXT)
  expect(names(events)).not.toContain('retrying')
})
