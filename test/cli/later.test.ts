import { expect, it } from 'vitest'
import { job } from '../schedules/rig.js'
import { startPair } from '../support/gateway.js'
import { echoOrHold } from '../support/raw-agent.js'
import { node } from './command.js'

async function startScene() {
  const nightly = job({ cron: '30 2 29 2 *', timezone: 'Europe/Berlin', input: { hold: true } })
  const { gateway } = await startPair(echoOrHold, { schedules: { nightly } })
  const paperclip = (...args: string[]) =>
    node(['dist/cli/main.js', ...args, '--url', gateway.url]).done
  return { gateway, paperclip }
}

it('leaves a run for later, and prints its id', async () => {
  const { gateway, paperclip } = await startScene()
  const wake_at = new Date(Date.now() + 3_600_000).toISOString()
  const { code, stdout, stderr } = await paperclip(
    'call',
    'worker',
    'work',
    '{}',
    '--start-at',
    wake_at,
  )
  expect([code, stderr]).toEqual([0, expect.stringContaining(`It starts at ${wake_at}`)])
  expect(await gateway.snapshot(stdout.trim())).toMatchObject({ status: 'queued', wake_at })
  expect(await paperclip('call', 'worker', 'work', '{}', '--start-at', '9:30')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('start_at must be a time with its zone'),
  })
})

it('fires a schedule, and lists it with its next tick and its last run', async () => {
  const { gateway, paperclip } = await startScene()
  const id = (await paperclip('schedules', '--fire', 'nightly')).stdout.trim()
  await gateway.reaches(id, { status: 'running', schedule: 'nightly' })
  expect((await paperclip('schedules')).stdout).toMatch(
    new RegExp(
      `nightly +30 2 29 2 \\* +Europe/Berlin +worker/work +\\d+-02-29T01:30:00Z +${id} +running`,
    ),
  )
  expect(await paperclip('schedules', '--fire', 'nightly')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is still live'),
  })
})
