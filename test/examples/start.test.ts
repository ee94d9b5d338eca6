import { exec } from 'node:child_process'
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { get } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, it, onTestFinished } from 'vitest'
import { node } from '../cli/command.js'
import { caller } from '../support/caller.js'
import { tempFolder } from '../support/folder.js'
import { python } from './python.js'

function start(PORT: string, more = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'paperclip-start-'))
  const env = { ...process.env, PORT, PAPERCLIP_DB: join(folder, 'runs.db'), ...more }
  const started = node(['--import', 'tsx', 'examples/start.ts'], { env })
  onTestFinished(async () => {
    started.child.kill()
    await started.done
    rmSync(folder, { recursive: true })
  })
  return started
}

it('prints commands that work, serves only localhost, refuses a busy port, and stops on Ctrl-C', async () => {
  const { child, output, done } = start('0')
  await expect
    .poll(() => output.stdout + output.stderr, { timeout: 50_000 })
    .toContain(' runs --url')

  let printed = ''
  for (const command of output.stdout.match(/^ {2}node .* --url .*$/gm)!) {
    const answer = command.includes('review_contract') ? ' --answer yes' : ''
    printed += (await promisify(exec)(command + answer)).stdout
  }
  expect(printed).toContain('"return_percent":-37.55')
  expect(printed).toContain('"title":"Patents"')
  const review = JSON.parse(/^\{"approved".*/m.exec(printed)![0])
  expect(review.approved).toBe(true)
  expect(review.risks).toContainEqual(
    expect.objectContaining({ number: '5.1', concern: 'Automatic termination' }),
  )
  expect(printed).toMatch(/clause-risks +flag_risks +completed/)
  expect(printed).toContain('"positive":["not bad"]')
  if (python) expect(printed).toContain('"total":"2700.00"')
  // Each call, and the review's two children.
  expect(printed.match(/ completed /g)).toHaveLength(python ? 8 : 7)

  const port = /127\.0\.0\.1:(\d+)/.exec(output.stdout)![1]!
  const status = (path: string, host: string) =>
    new Promise((resolve) =>
      get({ host: '127.0.0.1', port, path, headers: { host } }, (reply) =>
        resolve(reply.resume().statusCode),
      ),
    )
  for (const path of [
    '/',
    '/console',
    '/healthz',
    '/readyz',
    '/metrics',
    '/api/paperclip/agents',
  ]) {
    expect(await status(path, `localhost:${port}`), path).toBeLessThan(400)
    expect(await status(path, 'other.example'), path).toBe(403)
  }

  // The chat page asks this at each visit, which is no cause for a warning.
  expect(await status('/api/paperclip/conversations/new', `localhost:${port}`)).toBe(404)

  const second = await start(port).done
  expect(second).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Port ${port} is in use`),
  })

  child.kill('SIGINT')
  expect((await done).code).toBe(0)
  expect(output.stdout).not.toContain('There is no conversation')
}, 120_000)

it.each([
  ['no Python', undefined, 'none was found'],
  ['an old Python', 'Python 3.9.6', 'python3 is Python 3.9.'],
])(
  'runs the rest with %s, and says what it left out',
  async (_, version, problem) => {
    const PATH = tempFolder()
    symlinkSync(process.execPath, join(PATH, 'node'))
    if (version) writeFileSync(join(PATH, 'python3'), `#!/bin/sh\necho ${version}`, { mode: 0o755 })
    const { output } = start('0', { PATH, PYTHON: '' })
    await expect
      .poll(() => output.stdout + output.stderr, { timeout: 50_000 })
      .toContain(' runs --url')

    expect(output.stdout).toContain('Left out: sales-analyzer-v2')
    expect(output.stdout).toContain(problem)
    expect(output.stdout).not.toContain('analyze_report')
    const gateway = caller(/http:\/\/127\.0\.0\.1:\d+/.exec(output.stdout)![0])
    expect((await gateway.get('/agents')).text).not.toContain('sales-analyzer-v2')
    const input = { messages: [{ role: 'user', content: 'Thanks' }] }
    const chat = await gateway.call({ agent_id: 'support', action: 'chat', input })
    expect(chat.body.payload.data, chat.text).toEqual({ text: 'You are welcome.' })
    for (const [agent_id, action] of [
      ['documents', 'extract_clauses'],
      ['sentiment-classifier', 'classify'],
    ]) {
      const reply = await gateway.call({
        agent_id,
        action,
        input: { text: '1. Term\nA good year.' },
      })
      expect(reply.body.payload.status, reply.text).toBe('success')
    }
  },
  120_000,
)
