import express from 'express'
import { describe, expect, it } from 'vitest'
import { held, jwt, login, sign, startSecured } from '../auth/rig.js'
import { chromium } from '../support/browser.js'
import { buildGateway, startPair } from '../support/gateway.js'
import { rawAgent } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'
import { card, hasRows, openConsole, press, search, shows } from './rig.js'

describe.skipIf(!chromium)('the console', () => {
  it('asks for a token, and shows users only their own runs', async () => {
    const pair = await startSecured()
    const ada = await login()
    const { id, attempt } = await held(pair, ada)
    attempt.fail()
    const read = () => pair.gateway.get(`/runs/${id}`, ada)
    await expect.poll(async () => (await read()).body.status).toBe('failed')
    const { traceback_id } = (await read()).body.response.metadata
    const { page, requests } = await openConsole(pair.gateway.url)
    async function signIn(token: string) {
      await page.getByLabel('Token').fill(token)
      await press(page, 'Sign in')
    }

    await signIn(await sign({}, 'another-secret'))
    await page.getByRole('alert').waitFor()
    await signIn(await sign({ sub: 'bob' }))
    await page.getByText('No runs yet').waitFor()
    await search(page, id)
    await page.getByText('No such run').waitFor()
    await search(page, traceback_id)
    await page.getByText('No run has this failure').waitFor()

    await press(page, 'Sign out')
    await signIn(`Bearer ${await sign({ sub: 'root', scope: 'paperclip:admin' })}`)
    await shows(page, 'Failure').toContain(traceback_id)
    expect(requests.join()).not.toContain('eyJ')
  })

  it("uses the app's cookie", async () => {
    const pair = await startSecured({ auth: { jwt, cookie: 'login' } })
    await held(pair, await login())
    const { page, context } = await openConsole(pair.gateway.url)
    await page.getByLabel('Token').waitFor()
    await context.addCookies([{ name: 'login', value: await sign(), url: pair.gateway.url }])
    await page.reload()
    await hasRows(page, 1)
  })

  it.each([
    ['mounted', '', ''],
    ['mounted behind a path prefix', '/tools/ai', '/'],
  ])('works %s, and calls nothing else', async (_name, prefix, slash) => {
    const agents = { worker: (await rawAgent()).config }
    const { instance } = await buildGateway({ auth: 'none', agents })
    await instance.ready()
    const app = express().use(prefix || '/', instance.middleware())
    const base = `${await serve(app)}${prefix}/api/paperclip`
    const { page, requests, problems } = await openConsole(base, `${slash}#/agents`)
    await page.getByLabel('input').fill('{"n": 7}')
    await press(page, 'Run')
    await shows(page, 'Result').toContain('"n": 7')
    await page.getByRole('link', { name: 'Open the timeline' }).click()
    await shows(page, 'Timeline').toContain('handshake')
    expect(requests.filter((url) => !url.startsWith(base))).toEqual([])
    expect(problems).toEqual([])
  })

  it("shows an agent's markup as text, under a policy that allows only its own script", async () => {
    const markup = '<img src=x><script>document.title="changed"</script><a href=x>link</a>'
    const input = { type: 'object', properties: { [markup]: { enum: [markup] } } }
    const { gateway, agent } = await startPair(
      (attempt) =>
        attempt
          .begin()
          .emit('delta', { text: markup })
          .emit('progress', { message: markup })
          .emit('input_required', { question_id: 'q1', question: markup }),
      { work: { description: markup, input } },
    )
    const id = await gateway.start()
    const { page, response, problems } = await openConsole(gateway.url, '#/agents')
    async function isText(...names: string[]) {
      for (const name of names) await shows(page, name).toContain(markup)
      expect(await page.locator('body :is(img, script, a[href=x])').count()).toBe(0)
    }
    await isText('Try it')
    await search(page, id)
    await isText('Text', 'Progress', 'Question', 'Events')
    agent.attempts[0]!.fail({ error: markup })
    await isText('Failure', 'Timeline')
    expect(problems).toEqual([])

    const policy = response.headers()['content-security-policy']
    expect(policy).toMatch(/^default-src 'none'; script-src 'sha256-[^']+'; style-src 'sha256-/)
    expect(policy).toContain("connect-src 'self';")
    expect(policy).not.toMatch(/unsafe|\*|http/)
  })

  it('says once that the gateway is out of reach, keeps what it showed, and recovers', async () => {
    const { gateway } = await startPair()
    await gateway.run()
    const { page, context } = await openConsole(gateway.url)
    await hasRows(page, 1)
    await context.setOffline(true)
    await expect
      .poll(() => page.getByRole('alert').allTextContents())
      .toEqual([expect.stringContaining('The gateway cannot be reached')])
    expect(await card(page, 'Runs').innerText()).toContain('Completed')
    await gateway.run()
    await context.setOffline(false)
    await hasRows(page, 2)
    await expect.poll(() => page.getByRole('alert').count()).toBe(0)
  })
})
