import type { Page } from 'playwright-core'
import { describe, expect, it } from 'vitest'
import { asAgent, held, jwt, login, sign, startSecured } from '../auth/rig.js'
import { fakeService } from '../backends/fake-service.js'
import { chromium, seriousViolations } from '../support/browser.js'
import { caller } from '../support/caller.js'
import { DAY_MS, durablePair, park, RETRY, step } from '../support/durable-agent.js'
import { startGateway, startPair } from '../support/gateway.js'
import { rawAgent } from '../support/raw-agent.js'
import { card, openConsole, press, shows, signIn } from './rig.js'

const ADMIN = { sub: 'root', scope: 'paperclip:admin' }

const rows = (page: Page) => expect.poll(() => page.locator('.timeline li').allTextContents())
const like = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern))

/** A double click whose second half comes only after the page has changed, as a person's may. */
async function doubleClick(page: Page, name: string, between: () => Promise<unknown>) {
  await press(page, name)
  await between()
  await page.mouse.down({ clickCount: 2 })
  await page.mouse.up({ clickCount: 2 })
}

describe.skipIf(!chromium)("the console's run page", () => {
  it("has a timeline of a user's run, which an admin runs again from the failed step", async () => {
    const { gateway, next } = await durablePair({ auth: { jwt } })
    const ada = caller(gateway.url, await sign())
    const id = await ada.start({ input: { order: 7 } })
    const first = await next(0)
    const usage = { input_tokens: 1200, output_tokens: 34, model: 'small' }
    first.emit('paperclip_usage', usage, { step: 'load' })
    first.emit('paperclip_tool', { id: 't', name: 'find_order', status: 'running' })
    first.emit('paperclip_tool', { id: 't', name: 'find_order', status: 'completed' })
    step(first, 'load').fail(RETRY)
    const second = await next(1)
    second.emit('input_required', { question_id: 'q1', question: 'Refund it?' })
    await ada.reaches(id, { status: 'input_required' })
    await ada.answer(id, true)
    park(second, { wake_at: Date.now() + 2_000 })
    step(await next(2), 'pay', { status: 'failed', duration_ms: 12, error: {} }).fail()

    const { page } = await openConsole(gateway.url, `#/run?id=${id}`)
    await signIn(page, ADMIN)
    await rows(page).toEqual(
      like(
        /^Attempt 1 worker .*tokens 1,200 in, 34 out · smallFailed/,
        /^Tool find_order Completed/,
        /^Step load tokens 1,200 in, 34 out · smallCompleted/,
        /^Attempts 2–3 worker .*Failed/,
        /^Question Refund it\? answered by adaAnswered/,
        /^Sleep until .*Completed/,
        /^Step pay Failed12 ms$/,
      ),
    )
    expect(await seriousViolations(page)).toEqual([])

    const cancel = page.getByRole('button', { name: 'Cancel run' })
    await doubleClick(page, 'Run again from the failed step', () => cancel.hover())
    const again = await next(3)
    expect(again.records).toContainEqual(expect.objectContaining({ name: 'load' }))
    park(step(again, 'pay'), { wake_at: Date.now() + DAY_MS })
    await rows(page).toEqual(like(/^Attempt 1/, /^Step pay Completed/, /^Sleep until .*Sleeping/))
    expect(await page.locator('.facts').textContent()).toMatch(/UseradaRerun ofpc-/)
    expect(await ada.list()).toEqual([again.request.paperclip_id, id])
  })

  it('marks a child whose result is partial', async () => {
    const { config } = await rawAgent((one) => one.begin().complete({}, { status: 'partial' }))
    const pair = await startSecured({ worker: { may_call: ['aide'] }, agents: { aide: config } })
    const parent = await held(pair, await login())
    await pair.gateway.call({ agent_id: 'aide' }, asAgent(parent.attempt))
    const { page } = await openConsole(pair.gateway.url, `#/run?id=${parent.id}`)
    await signIn(page, {})
    await rows(page).toEqual(like(/^Attempt 1 .*Running/, /^Child aide \/ work Partial/))
  })

  it('stays small with 10,000 steps, and finds the failed, the slowest or a named one', async () => {
    const { gateway, next } = await durablePair()
    const id = await gateway.start()
    const attempt = await next(0)
    for (let n = 1; n < 10_000; n++) step(attempt, `row-${n}`, { duration_ms: n === 77 ? 900 : 0 })
    step(attempt, 'total', { status: 'failed', error: {} }).fail()
    const { page, problems } = await openConsole(gateway.url, `#/run?id=${id}`)
    await card(page, 'Failure').waitFor({ timeout: 50_000 })
    await shows(page, 'Timeline').toMatch(/9,902–10,001 of 10,001.*total\s+Failed/s)
    expect(await page.locator('*').count()).toBeLessThan(2000)
    const view = page.getByLabel('Show', { exact: true })
    await view.selectOption('failed')
    await rows(page).toEqual(like(/^Attempt 1/, /^Step total/))
    await view.selectOption('slowest')
    await shows(page, 'Timeline').toMatch(/Last\s+Step\s+row-77\s+Completed\s+900 ms/)
    await page.getByLabel('Find by name').fill('ROW-5000')
    await rows(page).toEqual(like(/^Step row-5000/))
    expect(problems).toEqual([])
  })

  it("shows a REST service's error to an admin, and each user the agents that they may call", async () => {
    const service = await fakeService((response) =>
      response.writeHead(422).end('{"detail":"Order 7 is closed."}'),
    )
    const agents = {
      orders: { type: 'rest', actions: { work: { url: service.url } } },
      vault: { ...(await rawAgent()).config, requires_scope: 'pay' },
    }
    const gateway = await startGateway({ auth: { jwt }, agents })
    const { page } = await openConsole(gateway.url, '#/agents')
    const listed = () =>
      expect.poll(() => page.getByRole('navigation', { name: 'Agents' }).textContent())
    await signIn(page, {})
    await listed().toBe('orders Up')
    await press(page, 'Run')
    await shows(page, 'Failure').toContain('HTTP 422')
    const ada = caller(gateway.url, await sign())
    const [id] = await ada.list()
    expect((await ada.get(`/console/attempts/${id}`)).text).not.toContain('closed')

    await press(page, 'Sign out')
    await signIn(page, ADMIN)
    await listed().toBe('orders UpYou may watch these, but not call themvault Up')
    await press(page, 'Run')
    await shows(page, 'Failure').toContain('"detail": "Order 7 is closed."')
    await page.getByRole('link', { name: 'vault' }).click()
    await page.getByRole('heading', { name: 'You may not call this agent' }).waitFor()
    await page.goto(`${gateway.url}/console#/run?id=${id}`)
    await shows(page, 'Failure').toContain('"detail": "Order 7 is closed."')
    await page.getByRole('button', { name: 'Run again', exact: true }).waitFor()
  })

  it('keeps edits between form and JSON, runs once on a double click, and marks a partial', async () => {
    const properties = { text: { type: 'string' }, n: { type: 'number' }, on: { type: 'boolean' } }
    const { gateway, agent } = await startPair(
      (attempt) => attempt.begin().complete({}, { status: 'partial' }),
      { work: { input: { type: 'object', properties, required: ['n'] } } },
    )
    const { page, problems } = await openConsole(gateway.url, '#/agents')
    const json = page.getByLabel('input', { exact: true })
    await page.getByLabel('text', { exact: true }).fill('typed')
    await press(page, 'Edit as JSON')
    expect(JSON.parse(await json.inputValue())).toEqual({ text: 'typed' })
    for (const [text, problem] of [
      ['{"n": ', 'input is not JSON'],
      ['{"n": 1, "extra": 2}', 'cannot hold the field "extra"'],
      ['{"n": "1"}', 'cannot hold this value of n'],
    ] as const) {
      await json.fill(text)
      await press(page, 'Back to the form')
      await shows(page, 'Try it').toContain(problem)
      expect(await json.inputValue()).toBe(text)
    }
    await json.fill('{"n": 2, "on": false}')
    await press(page, 'Back to the form')

    await doubleClick(page, 'Run', () => card(page, 'Partial result').waitFor())
    expect(await page.getByRole('status').textContent()).toBe('Partial')
    await page.getByRole('link', { name: 'Open the timeline' }).click()
    await rows(page).toEqual(like(/^Attempt 1 worker .*Partial/))
    expect(await page.getByRole('status').textContent()).toBe('Partial')
    expect(agent.attempts.map(({ request }) => request.input)).toEqual([{ n: 2, on: false }])
    expect(problems).toEqual([])
  })
})
