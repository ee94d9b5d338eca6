import { exec } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { get } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, it, onTestFinished } from 'vitest'
import { node } from '../cli/command.js'

function start(PORT: string) {
  const folder = mkdtempSync(join(tmpdir(), 'paperclip-start-'))
  const env = { ...process.env, PORT, PAPERCLIP_DB: join(folder, 'runs.db') }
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
  // Four calls, and the review's two children.
  expect(printed.match(/ completed /g)).toHaveLength(6)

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

  const second = await start(port).done
  expect(second).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Port ${port} is in use`),
  })

  child.kill('SIGINT')
  expect((await done).code).toBe(0)
}, 120_000)
