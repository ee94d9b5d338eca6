import { text as read } from 'node:stream/consumers'
import type { Page } from 'playwright-core'
import { serveHttp } from 'paperclip-protocol/agent'
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest'
import { supportAgent } from '../../examples/support/agent.js'
import { chromium, openPage, seriousViolations } from '../support/browser.js'
import { startChatDemo } from './chat-rig.js'
import { startDemo } from './rig.js'

const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true })
const box = (page: Page) => page.getByRole('textbox', { name: 'Message', exact: true })
const idle = (page: Page) => button(page, 'Send').waitFor()

/** Waits until the page shows just these messages, pieces of text and tool calls, in this order. */
const shows = (page: Page, ...lines: string[]) =>
  expect.poll(() => page.locator('.said p, .markdown, summary').allInnerTexts()).toEqual(lines)

async function send(page: Page, text: string) {
  await box(page).fill(text)
  await box(page).press('Enter')
}

describe.skipIf(!chromium)('the chat page, on a model server', () => {
  let demo: Awaited<ReturnType<typeof startChatDemo>>
  beforeAll(async () => void (demo = await startChatDemo()))
  afterAll(() => demo.close())
  beforeEach(() => demo.forget())

  async function open() {
    const opened = await openPage()
    await opened.page.goto(demo.url)
    return opened
  }

  /** What the model was last sent, after the system prompt. */
  const history = () =>
    demo.model.requests
      .at(-1)!
      .messages.slice(1)
      .map(({ content }) => content)

  it('uploads an attachment, which reaches the model and outlasts a reload', async () => {
    const { page, problems } = await open()
    const attach = (name: string, mimeType: string) =>
      page.locator('[type=file]').setInputFiles({ name, mimeType, buffer: Buffer.from('abc') })
    await attach('logs.zip', 'application/zip')
    await send(page, 'This')
    await page.getByRole('alert').waitFor()
    await attach('broken mug.png', 'image/png')
    await send(page, 'Look')
    await expect.poll(() => demo.model.requests.length).toBe(1)
    expect(JSON.stringify(history())).toContain('data:image/png;base64,YWJj')
    await idle(page)

    await page.reload()
    const download = page.waitForEvent('download')
    await page.getByRole('button', { name: 'broken mug.png' }).click()
    expect(await read(await (await download).createReadStream())).toBe('abc')
    expect(await seriousViolations(page)).toEqual([])
    expect(problems).toEqual([])
  })

  it('is live in two tabs, which can send at once and neither fork nor lose a turn', async () => {
    const { context, page, problems } = await open()
    const other = await context.newPage()
    await other.goto(demo.url)
    await send(page, 'Two|tabs')
    await other.getByRole('link', { name: 'Two|tabs' }).click()
    await shows(other, 'Two|tabs', 'Heard: Two')
    expect(other.url()).toBe(page.url())
    demo.model.release()
    await Promise.all([idle(page), idle(other)])

    // Neither message reaches the gateway before both have been sent.
    const held: (() => unknown)[] = []
    await context.route('**/api/paperclip**', (route) => {
      if (route.request().method() !== 'POST') return route.continue()
      if (held.push(() => route.continue()) === 2) held.forEach((go) => go())
    })
    await Promise.all([send(page, 'Left'), send(other, 'Right')])
    await expect.poll(() => demo.model.requests.length).toBe(3)
    const [first, second] = history()[2] === 'Left' ? ['Left', 'Right'] : ['Right', 'Left']
    const lines = ['Two|tabs', 'Heard: Twotabs', first, `Heard: ${first}`, second]
    expect(history()).toEqual(lines)
    for (const tab of [page, other]) {
      await shows(tab, ...lines, `Heard: ${second}`)
      expect(await button(tab, 'Previous version').count()).toBe(0)
    }
    expect(demo.model.requests[0]).toMatchObject({
      model: 'scripted',
      authorization: 'Bearer test-key',
    })
    expect(await page.locator('body').innerText()).not.toContain('stand-in')
    expect(problems).toEqual([])

    page.once('dialog', (dialog) => dialog.accept())
    await button(page, 'Delete Two|tabs').click()
    await other.getByRole('link', { name: 'Two|tabs' }).waitFor({ state: 'detached' })
    await shows(other)
    await shows(page)
  })

  it('carries on after a reload in mid-reply, and after the gateway was out of reach', async () => {
    const { page } = await open()
    await send(page, 'One| two| three')
    await shows(page, 'One| two| three', 'Heard: One')
    await page.reload()
    await shows(page, 'One| two| three', 'Heard: One')
    demo.model.release()
    await shows(page, 'One| two| three', 'Heard: One two')

    const notice = page.getByText('The server cannot be reached')
    demo.disconnect()
    await notice.waitFor().finally(demo.reconnect)
    demo.model.release()
    await shows(page, 'One| two| three', 'Heard: One two three')
    await notice.waitFor({ state: 'detached' })
    await page.getByText('100 tokens in, 7 out').waitFor()
    expect(demo.model.requests).toHaveLength(1)
  })

  it('edits, regenerates, and goes on from the branch that it shows', async () => {
    const { page, problems } = await open()
    await send(page, 'Red')
    await shows(page, 'Red', 'Heard: Red')
    await send(page, 'Green')
    await shows(page, 'Red', 'Heard: Red', 'Green', 'Heard: Green')
    await idle(page)

    await button(page, 'Edit').first().click()
    await page.getByRole('textbox', { name: 'Edited message' }).fill('Blue')
    await page.keyboard.press('Enter')
    await shows(page, 'Blue', 'Heard: Blue')
    expect(history()).toEqual(['Blue'])
    await button(page, 'Regenerate').click()
    await page.getByText('3 of 3').waitFor()
    await shows(page, 'Blue', 'Heard: Blue')
    expect(demo.model.requests).toHaveLength(4)

    await button(page, 'Previous version').click()
    await page.getByText('2 of 3').waitFor()
    await page.keyboard.press('Enter')
    await shows(page, 'Red', 'Heard: Red', 'Green', 'Heard: Green')
    await send(page, 'Pink')
    await page.getByText('Heard: Pink').waitFor()
    expect(history()).toEqual(['Red', 'Heard: Red', 'Green', 'Heard: Green', 'Pink'])
    expect(problems).toEqual([])
  })

  it('stops the model, says why a reply failed, and goes on after both', async () => {
    const { page } = await open()
    await send(page, 'Half|never')
    await shows(page, 'Half|never', 'Heard: Half')
    await button(page, 'Stop').click()
    await page.getByText('Stopped').waitFor()
    await expect.poll(() => demo.model.requests[0]!.closed).toBe(true)

    await send(page, 'Fail')
    expect(await page.getByRole('alert').innerText()).toContain('Check its API key')
    expect(await box(page).inputValue()).toBe('')
    await send(page, 'Again')
    await page.getByText('Heard: Again').waitFor()
    expect(history().slice(0, 2)).toEqual(['Half|never', 'Heard: Half'])
  })

  it('puts a refused message back where it was typed, even after the page was left', async () => {
    const { page } = await open()
    const leave = () => page.getByRole('link', { name: 'Sentiment' }).click()
    const comeBack = () => page.getByRole('link', { name: 'Chat', exact: true }).click()
    const refuseNext = (before = async () => {}) =>
      page.route(
        '**/api/paperclip',
        (route) => before().then(() => route.fulfill({ status: 413 })),
        { times: 1 },
      )

    await refuseNext()
    const file = { name: 'mug.png', mimeType: 'image/png', buffer: Buffer.from('abc') }
    await page.locator('[type=file]').setInputFiles(file)
    await send(page, 'First')
    await page.getByText('Your message was not sent. This is too large').waitFor()
    expect(await box(page).inputValue()).toBe('First')
    await leave()
    await comeBack()
    await button(page, 'Remove mug.png').click()
    await box(page).press('Enter')
    await shows(page, 'First', 'Heard: First')
    await idle(page)

    await refuseNext(() => leave().then(() => page.getByText('Classify a review').waitFor()))
    await Promise.all([page.waitForResponse('**/api/paperclip'), send(page, 'Second')])
    await page.goBack()
    await expect.poll(() => box(page).inputValue()).toBe('Second')

    await refuseNext()
    await button(page, 'Edit').click()
    const edited = page.getByRole('textbox', { name: 'Edited message' })
    await edited.fill('Third')
    await edited.press('Enter')
    await page.getByRole('alert').waitFor()
    await page.reload()
    expect(await edited.inputValue()).toBe('Third')
  })

  it('keeps an approval across an agent kill and a reload, and repeats no call', async () => {
    const { page } = await open()
    await send(page, 'Refund')
    const card = page.getByRole('region', { name: 'For a supervisor' })
    expect(await card.innerText()).toContain('Refund €129 for order 1043?')
    expect(demo.toolRuns()).toEqual(['Looking up order 1043'])
    demo.killAgent()
    await page.reload()
    await button(page, 'Approve').click()

    const lookUp = ['Refund', 'Looking.', 'Looked up order 1043', 'Asking.']
    await shows(page, ...lookUp, 'Refunded order 1043', 'Settled.')
    await page.getByText('300 tokens in, 21 out').waitFor()
    expect(demo.model.requests).toHaveLength(3)
    expect(demo.toolRuns()).toEqual(['Looking up order 1043', 'Refunding order 1043'])
  })

  it('lets nothing in a reply run or load', async () => {
    const { page, problems } = await open()
    const asked: string[] = []
    page.on('request', (request) => asked.push(request.url()))
    const bait = `${demo.url}bait`
    const reply = [
      '**Bold**',
      '<script>window.ran = 1</script>',
      `<img src="${bait}" onerror="window.ran = 1"> <iframe src="${bait}"></iframe>`,
      `<style>@import "${bait}";</style>`,
      `![inline](${bait}) ![named][picture]`,
      `[picture]: ${bait}`,
      '[a](javascript:window.ran=1) [b](JaVa&#83;cript:window.ran=1) <javascript:window.ran=1>',
      `[c](data:text/html,x) [d](/api/paperclip/runs) [e](${bait.slice(5)}) [safe](${demo.url})`,
    ]
    await send(page, reply.join('\n\n'))
    await page.getByText('tokens in').waitFor()

    const elements = await page
      .locator('.markdown *:not(p)')
      .evaluateAll((all) => all.map((each) => each.getAttribute('href') ?? each.localName))
    expect(elements).toEqual(['strong', 'span', 'span', demo.url])
    expect(await page.locator('.markdown').innerText()).toContain(reply[1])
    expect(await page.evaluate('window.ran')).toBeUndefined()
    expect(asked.filter((url) => url.includes('bait'))).toEqual([])
    expect(problems).toEqual([])
  })

  it('loads earlier turns', async () => {
    const { page } = await openPage()
    const meta = { conversation_id: 'long' }
    for (let turn = 1; turn <= 21; turn++) {
      const input = { messages: [{ role: 'user', content: `Turn ${turn}` }] }
      await demo.call({ agent_id: 'support', action: 'chat', input, meta })
    }
    await page.goto(`${demo.url}#chat/long`)
    await button(page, 'Show earlier messages').click()
    await page.getByText('Heard: Turn 1', { exact: true }).waitFor()
    expect(await page.getByRole('article').count()).toBe(21)
    expect(await button(page, 'Show earlier messages').count()).toBe(0)
  })
})

describe.skipIf(!chromium)('the chat page, with no model', () => {
  it('says so, and finds and refunds orders on a phone, under a path prefix', async () => {
    const agent = await serveHttp(supportAgent({}), { port: 0 })
    onTestFinished(agent.close)
    const { url } = await startDemo('/tools/demo', { support: { type: 'http', url: agent.url } })
    const { page, problems } = await openPage({ viewport: { width: 360, height: 740 } })
    await page.goto(url)
    await page.getByText('rule-based stand-in').waitFor()
    await button(page, 'Where is order 1042?').click()
    await page.getByRole('row', { name: 'Total €137' }).waitFor()

    await send(page, 'Please refund it')
    await button(page, 'Reject').waitFor()
    for (const colorScheme of ['light', 'dark'] as const) {
      await page.emulateMedia({ colorScheme })
      expect(await seriousViolations(page)).toEqual([])
    }
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360)
    await button(page, 'Reject').click()
    await page.getByText('nothing has been paid back').waitFor()
    await idle(page)
    await button(page, 'Regenerate').last().click()
    await button(page, 'Approve').click()
    await page.getByText('€137 for order 1042 is on its way').waitFor()

    await button(page, 'Conversations').click()
    await page.getByRole('link', { name: 'New conversation' }).click()
    await page.getByText('How can we help?').waitFor()
    expect(problems).toEqual([])
  })
})
