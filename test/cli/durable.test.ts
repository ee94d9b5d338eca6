import { expect, it, onTestFinished } from 'vitest'
import { jwt, sign } from '../auth/rig.js'
import { DAY_MS, durablePair, park, step } from '../support/durable-agent.js'
import type { Setup } from '../support/gateway.js'
import { node } from './command.js'

async function startScene(setup?: Setup) {
  const pair = await durablePair(setup)
  function paperclip(...args: string[]) {
    const started = node(['dist/cli/main.js', ...args, '--url', pair.gateway.url])
    onTestFinished(() => void started.child.kill())
    return started
  }
  const answers = (...values: unknown[]) =>
    expect.poll(() => pair.agent.answers.map(({ value }) => value)).toEqual(values)
  return { ...pair, paperclip, answers }
}

const asked = (question_id: string, fields?: object) =>
  ['input_required', { question_id, question: `${question_id}?`, ...fields }] as const

it("prints a run's steps and sleeps, and reruns it from where it stopped", async () => {
  const { gateway, next, paperclip } = await startScene()
  const id = await gateway.start({ input: { n: 1 }, context: { session_id: 's' } })
  const wakeAt = Date.now() + DAY_MS
  park(step(await next(0), 'load', { duration_ms: 7 }), { wake_at: wakeAt })
  await gateway.reaches(id, { wake_at: expect.any(String) })
  const { stdout } = await paperclip('logs', id).done
  expect(stdout).toMatch(/paperclip_step +"load" completed in 7 ms\n/)
  expect(stdout).toMatch(new RegExp(`queued +sleeps until ${new Date(wakeAt).toISOString()}\n`))
  expect(await paperclip('rerun', id).done).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Only a failed or cancelled run'),
  })

  await gateway.cancel(id)
  const rerun = paperclip('rerun', id)
  const second = await next(1)
  expect(second.records).toMatchObject([{ name: 'load' }])
  expect(second.request).toMatchObject({ input: { n: 1 }, context: { session_id: 's' } })
  second.complete('done')
  expect(await rerun.done).toMatchObject({ code: 0, stdout: '"done"\n' })
})

it('gives each --answer to its own question across a retry, scoped ones too with auth off', async () => {
  const { next, paperclip, answers } = await startScene()
  const call = paperclip('call', 'worker', 'work', '--answer', 'one', '--answer', 'two')
  const first = (await next(0)).emit(...asked('a'))
  await answers('one')
  first.cut()
  const second = (await next(1)).emit(...asked('b', { scope: 'refunds' }))
  await answers('one', 'two')
  second.emit(...asked('c'))
  await expect.poll(() => call.output.stderr).toMatch(/c\?\nThe run waits/)
  second.emit('paperclip_question_closed', { question_id: 'c' }).complete('done')
  expect(await call.done).toMatchObject({ code: 0, stdout: '"done"\n' })
})

it("leaves a supervisor's question to a supervisor, who answers without reading the run", async () => {
  const { next, paperclip, answers } = await startScene({ auth: { jwt } })
  const [ada, sue] = [await sign(), await sign({ sub: 'sue', scope: 'refunds' })]
  const call = paperclip('call', 'worker', 'work', '--answer', 'mine', '--token', ada)
  const attempt = await next(0)
  attempt.emit(...asked('a', { scope: 'refunds', schema: { type: 'boolean' } }))
  await expect.poll(() => call.output.stderr).toContain('another user with the scope "refunds"')
  const answering = paperclip('answer', attempt.request.paperclip_id, 'yes', '--token', sue)
  expect(await answering.done).toMatchObject({ code: 0, stdout: 'Answered: a?\n' })
  attempt.emit(...asked('b'))
  await answers(true, 'mine')
  attempt.complete()
  expect((await call.done).code).toBe(0)
})
