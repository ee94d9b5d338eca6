/** The manual's React components, in Chromium, before a real gateway. */
import { build } from 'esbuild'
import { describe, expect, it } from 'vitest'
import { chromium, openPage } from '../support/browser.js'
import { withAssistant } from './agents.js'
import { codeOf } from './manual.js'
import { project } from './project.js'

const rendering = (file: string, name: string, props = '') => `
  import { createRoot } from 'react-dom/client'
  import { ${name} } from './${file}'
  createRoot(document.getElementById('root')).render(<${name} ${props} />)`

/** Bundles the project's main.tsx, and opens it on the gateway's origin. */
async function open(folder: string, url: string) {
  const { outputFiles } = await build({
    absWorkingDir: folder,
    entryPoints: ['main.tsx'],
    bundle: true,
    write: false,
    format: 'esm',
    jsx: 'automatic',
  })
  const { page, problems } = await openPage()
  const html = codeOf('docs/reference/react.md', 'index.html')
  const script = outputFiles[0].text
  await page.route(`${url}/`, (route) => route.fulfill({ body: html, contentType: 'text/html' }))
  await page.route(`${url}/favicon.ico`, (route) => route.fulfill({ status: 204 }))
  await page.route(`${url}/main.tsx`, (route) =>
    route.fulfill({ body: script, contentType: 'text/javascript' }),
  )
  await page.goto(url)
  const press = (name: string) => page.getByRole('button', { name }).click()
  const shows = (text: string) => expect.poll(() => page.innerText('body')).toContain(text)
  return { page, problems, press, shows }
}

describe.skipIf(!chromium)('in a browser', () => {
  it("the guide's component greets", async () => {
    const { folder, write, serve } = project('docs/guides/actions.md')
    const { url } = await serve(codeOf('docs/guides/actions.md', 'agents:'))
    write('main.tsx', rendering('Greeting', 'Greeting'))
    const { press, shows, problems } = await open(folder, url)
    await press('Greet')
    await shows('Hello, world')
    expect(problems).toEqual([])
  })

  it("the React recipe's writer streams, outlasts a reload, and stops", async () => {
    const { folder, write, serve } = project('docs/reference/react.md')
    // More lines, so that the run cannot end before Stop on a busy machine.
    write('agent.ts', codeOf('docs/reference/react.md', '// agent.ts').replace('<= 20', '<= 2000'))
    const gateway = await serve(codeOf('docs/reference/react.md', '# paperclip.yaml'))
    const { page, press, shows, problems } = await open(folder, gateway.url)
    await press('Write')
    await shows('Line 1 about paperclips.')
    await page.reload()
    await shows('Line 1 about paperclips.\nLine 2 about')
    await press('Stop')
    await shows('cancelled')
    expect(await gateway.list()).toHaveLength(1)
    expect(problems).toEqual([])
  })

  it("the AI SDK guide's chat gets a reply, and keeps it through a reload", async () => {
    const { folder, write, serve } = project('docs/reference/ai-sdk.md')
    const gateway = await serve('', await withAssistant())
    write('main.tsx', rendering('chat', 'Chat', 'id="first"'))
    const { page, press, shows, problems } = await open(folder, gateway.url)
    await press('Ask')
    await shows('You said: Tell me about paperclips.')
    await page.reload()
    await shows('You said: Tell me about paperclips.')
    expect(await gateway.list()).toHaveLength(1)
    expect(problems).toEqual([])
  })
})
