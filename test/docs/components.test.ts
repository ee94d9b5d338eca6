/** The manual's React components, in Chromium, before a real gateway. */
import { gunzipSync } from 'node:zlib'
import { build } from 'esbuild'
import { describe, expect, it } from 'vitest'
import { chromium, openPage } from '../support/browser.js'
import { withAssistant } from './agents.js'
import { codeOf } from './manual.js'
import { project } from './project.js'

const GUIDE = 'docs/guides/actions.md'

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
  const html = codeOf(GUIDE, 'index.html')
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
  it("the first guide's page streams, outlasts a reload, and stops", async () => {
    const { folder, write, serve } = project(GUIDE)
    // A longer name, so that the run cannot end before Stop on a busy machine.
    write(
      'Greeting.tsx',
      codeOf(GUIDE, '// Greeting.tsx').replace("'world'", "'world'.repeat(400)"),
    )
    const gateway = await serve(codeOf(GUIDE, '# paperclip.yaml'))
    const { page, press, shows, problems } = await open(folder, gateway.url)
    await press('Greet')
    await shows('Hel')
    await page.reload()
    await shows('Hello, w')
    await press('Stop')
    await shows('cancelled')
    expect(await gateway.list()).toHaveLength(1)
    expect(problems).toEqual([])
  })

  it("the files guide's page uploads a file, and links to the result", async () => {
    const guide = 'docs/guides/files.md'
    const { folder, write, serve } = project(guide)
    const gateway = await serve(codeOf(GUIDE, '# paperclip.yaml').replace('greeter', 'packer'))
    write('main.tsx', rendering('Pack', 'Pack'))
    const { page, problems } = await open(folder, gateway.url)
    const buffer = Buffer.from('A lease.')
    await page.setInputFiles('input', { name: 'lease.txt', mimeType: 'text/plain', buffer })
    const archive = await fetch(gateway.url + (await page.getByRole('link').getAttribute('href')))
    expect(gunzipSync(await archive.arrayBuffer())).toEqual(buffer)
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
