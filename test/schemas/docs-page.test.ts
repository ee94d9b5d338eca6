import { json } from 'node:stream/consumers'
import express from 'express'
import { describe, expect, it } from 'vitest'
import { sign, startSecured } from '../auth/rig.js'
import { card, press, shows } from '../console/rig.js'
import { chromium, openPage, seriousViolations } from '../support/browser.js'
import { buildGateway } from '../support/gateway.js'
import { contractWith, echo, rawAgent } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'

const markup = '<img src=x>'
const work = {
  description: `Sorts an outline. ${markup}`,
  idempotent: true,
  input: {
    type: 'object',
    properties: {
      title: { type: 'string', minLength: 3, description: 'Shown above the outline.' },
      order: { enum: ['up', 'down'], default: 'up' },
      outline: { $ref: '#/$defs/Node' },
    },
    required: ['title'],
    $defs: { Node: { type: 'object', properties: { next: { $ref: '#/$defs/Node' } } } },
  },
  output: { type: 'array', items: { type: 'string' } },
  events: { moved: { type: 'object', properties: { place: { type: 'integer' } } } },
}

describe.skipIf(!chromium)('/docs', () => {
  it.each([
    ['/docs', 1280],
    ['/ai/docs/', 1280],
    ['/ai/api/paperclip/docs', 375],
  ])('shows actions and routes at %s, and calls nothing else', async (path, width) => {
    const mounted = path.includes('/api/')
    const { instance } = await buildGateway({
      auth: 'none',
      server: { internal_url: 'http://127.0.0.1/ai' },
      agents: { worker: (await rawAgent(echo, contractWith(work))).config },
    })
    const url = await (mounted
      ? serve(express().use('/ai', instance.middleware()))
      : instance.listen({ port: 0 }))
    await instance.ready()
    const { page, problems } = await openPage({ viewport: { width, height: 800 } })
    const requests: string[] = []
    page.on('request', (request) => requests.push(request.url()))
    await page.goto(url + path)

    for (const text of [
      markup,
      'title string required minLength 3',
      'array of string',
      'place integer',
    ]) {
      await shows(page, 'worker.work').toContain(text)
    }
    await card(page, 'worker.work').getByText('outline', { exact: true }).click()
    await page.getByText('next', { exact: true }).click()
    await expect.poll(() => page.getByText('next', { exact: true }).count()).toBe(2)
    await page.getByText('Start, cancel or answer a run').click()
    await shows(page, 'Runs').toContain('worker.work.request')

    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width)
    expect(await seriousViolations(page)).toEqual([])
    expect(requests).toEqual([url + path, url + path.replace(/docs\/?$/, 'openapi.json')])
    expect(problems).toEqual([])
    await page.getByRole('link', { name: 'Try it' }).click()
    await shows(page, 'Try it').toContain('title')
  })

  it('asks for a token, and then offers the document', async () => {
    const { gateway } = await startSecured({ work })
    const { page } = await openPage()
    await page.goto(`${gateway.url}/docs`)
    await page.getByLabel('Token').fill(await sign())
    await press(page, 'Sign in')
    const [file] = await Promise.all([
      page.waitForEvent('download'),
      press(page, 'Download openapi.json'),
    ])
    expect(await json(await file.createReadStream())).toHaveProperty([
      'components',
      'schemas',
      'worker.work.input',
    ])
  })
})
