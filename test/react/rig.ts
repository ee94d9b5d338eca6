import { request } from 'node:http'
import { pipeline } from 'node:stream'
import { build, type BuildOptions } from 'esbuild'
import type { Page } from 'playwright-core'
import { expect } from 'vitest'
import { openPage } from '../support/browser.js'
import { startGateway, startPair, type Setup } from '../support/gateway.js'
import { echoOrHold, type Script } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'

declare global {
  /** In the page: see page.tsx. */
  const app: any
}

export const REACTS = [18, 19] as const
type React = (typeof REACTS)[number]

/** React's development build, which is the one that warns and that StrictMode doubles. */
export async function bundle(react: React, options: BuildOptions): Promise<string> {
  const { outputFiles } = await build({
    bundle: true,
    write: false,
    jsx: 'automatic',
    define: { 'process.env.NODE_ENV': '"development"' },
    alias: react === 18 ? { react: 'react-18', 'react-dom': 'react-dom-18' } : {},
    ...options,
  })
  return outputFiles![0]!.text
}

const scripts: Partial<Record<React, Promise<string>>> = {}
const HTML =
  '<!doctype html><link rel="icon" href="data:,"><main></main><script src="/page.js"></script>'

/** What a test does with one tab. A hook is known by its name in `app.show`. */
function drive(page: Page) {
  const read = (name = 'hook') =>
    page.evaluate((name) => JSON.stringify(app.latest[name]), name).then(JSON.parse)
  return {
    page,
    read,
    /** Waits until the hook's state has these fields. */
    reaches: (fields: object, name?: string) =>
      expect.poll(async () => (await read(name)).state).toMatchObject(fields),
    /** Calls one of the hook's functions as a click would, and leaves its promise alone. */
    click: (method: string, argument?: unknown, name = 'hook') =>
      page.evaluate((call: any) => void app.latest[call.name][call.method](call.argument), {
        name,
        method,
        argument,
      }),
    /** The values that a field of the state has had, over all renders. */
    history: async (field = 'status', name = 'hook'): Promise<any[]> =>
      (
        await page.evaluate(
          ([field, name]) => app.renders[name!].map((state: any) => state[field!]),
          [field, name],
        )
      ).filter(
        (value: unknown, index: number, all: unknown[]) => !index || value !== all[index - 1],
      ),
    /** Shows `usePaperclipAgent` for the worker's action. */
    showAgent: (options: object = {}, props: object = {}) =>
      page.evaluate(
        ([options, props]) =>
          app.show({ hook: () => app.usePaperclipAgent('worker', 'work', options) }, props),
        [options, props],
      ),
    /**
     * Sends `freeze` and halts the page's scripts. Gives the function that thaws it. Chromium itself
     * freezes no visible page, and Playwright keeps every page visible.
     */
    async freeze() {
      const devtools = await page.context().newCDPSession(page)
      await devtools.send('Debugger.enable')
      const halted = new Promise((resolve) => devtools.once('Debugger.paused', resolve))
      // As in a real freeze, the event's microtasks run first.
      const expression = "document.dispatchEvent(new Event('freeze')); setTimeout('debugger')"
      await Promise.all([devtools.send('Runtime.evaluate', { expression }), halted])
      return () => devtools.send('Debugger.resume')
    },
    /** Lets whatever is already due be rendered. */
    frames: () =>
      page.evaluate(async () => {
        for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame)
      }),
  }
}

/** A raw agent, a gateway, and a page on the same origin over HTTP/1.1, open in one tab. */
export async function openApp(react: React, script: Script = echoOrHold, setup: Setup = {}) {
  const source = await (scripts[react] ??= bundle(react, { entryPoints: ['test/react/page.tsx'] }))
  // Opening many tabs on a busy machine can outlast a run's default timeout.
  const paperclip = { timeout_ms: 600_000, ...setup.paperclip }
  const { agent, gateway } = await startPair(script, { ...setup, paperclip })
  let target = gateway.url
  /** The method and path of each request to the gateway. */
  const requests: string[] = []
  const url = await serve((incoming, response) => {
    const { method, url: path = '', headers } = incoming
    if (path === '/page.js') return response.end(source)
    if (!path.startsWith('/api/')) return response.setHeader('content-type', 'text/html').end(HTML)
    requests.push(`${method} ${path}`)
    const outgoing = request(target + path, { method, headers, agent: false }, (reply) =>
      pipeline(reply, response.writeHead(reply.statusCode!, reply.headers), () => {}),
    )
    incoming.pipe(outgoing).on('error', () => response.destroy())
    response.on('close', () => outgoing.destroy())
  })

  const { context, page, problems } = await openPage()
  await page.goto(url)
  return {
    ...drive(page),
    agent,
    gateway,
    context,
    problems,
    requests,
    async openTab() {
      const page = await context.newPage()
      await page.goto(url)
      return drive(page)
    },
    /** Stops the gateway and starts another. The page reaches it only after `meanwhile`. */
    async restart(meanwhile: (next: Awaited<ReturnType<typeof startGateway>>) => Promise<unknown>) {
      await gateway.instance.close()
      const next = await startGateway({ agents: { worker: agent.config } }, gateway.folder)
      await meanwhile(next)
      target = next.url
      return next
    },
  }
}
