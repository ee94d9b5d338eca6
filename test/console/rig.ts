import { setTimeout as sleep } from 'node:timers/promises'
import type { BrowserContextOptions, Page } from 'playwright-core'
import { expect } from 'vitest'
import { z } from 'zod'
import { AgentError, createAgent, httpHandler } from '../../src/agent/index.js'
import { defineContract } from '../../src/protocol/index.js'
import { sign } from '../auth/rig.js'
import { openPage } from '../support/browser.js'
import { startGateway } from '../support/gateway.js'
import { downAgent } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'

const words = defineContract({
  agent_id: 'words',
  version: '1.0.0',
  actions: { count: { input: z.object({ text: z.string() }), output: z.number() } },
})

const editor = defineContract({
  agent_id: 'editor',
  version: '2.1.0',
  description: 'Reviews drafts before they are published.',
  actions: {
    review: {
      description: 'Counts the words of each paragraph, and asks before it publishes.',
      input: z.object({
        draft: z.string().min(3).describe('One paragraph a line.'),
        tone: z.enum(['plain', 'formal']).default('plain'),
        limit: z.number().int().optional(),
        ask: z.boolean().optional(),
      }),
      output: z.object({ words: z.number(), tone: z.string(), published: z.boolean() }),
      idempotent: true,
    },
  },
})

/** `editor` is always overloaded, and falls back to `backup`, which calls `words`. `search` is down. */
export async function startScene() {
  const http = async (agent: any) => ({ type: 'http', url: await serve(httpHandler(agent)) })
  const counter = createAgent(words, { count: ({ text }) => text.split(' ').length })
  const overloaded = createAgent(editor, {
    review() {
      throw new AgentError('The model is overloaded.', {
        code: 'overloaded',
        retry_strategy: { type: 'exponential_backoff', max_attempts: 2, base_delay_ms: 40 },
      })
    },
  })
  const backup = createAgent(editor, {
    async review({ draft, tone, limit = Infinity, ask }, run) {
      const paragraphs = draft.split('\n')
      let total = 0
      for (const [at, text] of paragraphs.entries()) {
        const { data } = await run.call(words, 'count', { text })
        total += data as number
        run.progress(((at + 1) / paragraphs.length) * 100, `Read paragraph ${at + 1}`)
        run.delta(`Paragraph ${at + 1} has ${data} words. `)
        await sleep(20)
      }
      if (total > limit) throw new AgentError('The draft is too long.', { code: 'too_long' })
      return { words: total, tone, published: !!ask && (await run.ask('Publish it?', z.boolean())) }
    },
  })
  const gateway = await startGateway({
    agents: {
      backup: { ...(await http(backup)), may_call: ['words'] },
      editor: { ...(await http(overloaded)), fallback: ['backup'] },
      search: (await downAgent()).config,
      words: await http(counter),
    },
  })
  const draft = 'The tide turned at noon.\nBy dusk the harbour was empty.'
  /** Starts a review, and waits until it has that status. */
  async function review(agent_id: string, status: string, input: object = {}) {
    const id = await gateway.start({ agent_id, action: 'review', input: { draft, ...input } })
    await gateway.reaches(id, { status })
    return id
  }
  return { gateway, review }
}

export async function openConsole(url: string, place = '', options?: BrowserContextOptions) {
  const opened = await openPage(options)
  const requests: string[] = []
  opened.context.on('request', (request) => requests.push(request.url()))
  const response = (await opened.page.goto(`${url}/console${place}`))!
  return { ...opened, requests, response }
}

export const card = (page: Page, name: string) => page.getByRole('region', { name, exact: true })

export const press = (page: Page, name: string) =>
  page.getByRole('button', { name, exact: true }).click()

export async function signIn(page: Page, claims: object) {
  await page.getByLabel('Token').fill(await sign(claims))
  await press(page, 'Sign in')
}

export const shows = (page: Page, name: string) => expect.poll(() => card(page, name).innerText())

export const hasRows = (page: Page, count: number) =>
  expect.poll(() => page.locator('tbody tr').count()).toBe(count)

export async function search(page: Page, text: string) {
  await page.getByRole('searchbox').fill(text)
  await page.keyboard.press('Enter')
}
