import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { KITS } from '../../src/tooling/init/kits.js'
import { node } from '../cli/command.js'
import { chromium, openPage, seriousViolations } from '../support/browser.js'
import { tempFolder } from '../support/folder.js'
import { freePort } from '../support/free-port.js'

const COMMAND = resolve('dist/cli/main.js')

/** A folder with links to the packages that the template names, in place of an install. */
function installedProject(): string {
  const folder = tempFolder()
  const link = (target: string, name: string) => {
    mkdirSync(join(folder, 'node_modules', name, '..'), { recursive: true })
    symlinkSync(resolve(target), join(folder, 'node_modules', name))
  }
  const { dependencies, devDependencies } = KITS.chat.typescript!.app!
  for (const name of Object.keys({ ...dependencies, ...devDependencies })) {
    link(`node_modules/${name}`, name)
  }
  link('.', 'paperclip-protocol')
  link(COMMAND, '.bin/paperclip')
  return folder
}

it.skipIf(!chromium)('runs with one more command, and chats through the proxy', async () => {
  const cwd = installedProject()
  const { stdout } = await node([COMMAND, 'init', '--template', 'chat'], { cwd }).done
  expect(stdout).toContain('Next:\n  npm run dev\n')
  // An install would write through the links.
  const { scripts } = JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8'))
  expect(Object.keys(scripts)).toEqual(['dev'])

  appendFileSync(join(cwd, 'paperclip.yaml'), 'paperclip: { handshake_timeout_ms: 20000 }\n')
  const ports = { PORT: `${await freePort()}`, PAPERCLIP_PORT: `${await freePort()}` }
  const site = `http://127.0.0.1:${ports.PORT}`
  const env = { ...process.env, ...ports, MODEL_URL: '', npm_config_update_notifier: 'false' }
  const child = spawn('npm', ['run', 'dev'], { cwd, env, detached: true })
  const closed = once(child, 'close')
  onTestFinished(async () => {
    // As Ctrl-C does, to the whole group.
    if (child.exitCode === null) process.kill(-child.pid!, 'SIGINT')
    await closed
  })
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))
  await expect.poll(() => output, { timeout: 50_000 }).toContain(`The chat is at ${site}`)
  await expect.poll(() => output).toContain('Paperclip is at')

  const { page, problems } = await openPage()
  await page.goto(site)
  await page.getByRole('textbox').fill('What time is it?')
  await page.keyboard.press('Enter')
  await page.getByText('current_time: completed').waitFor()
  await page.reload()
  const reply = await page.getByText('OpenAI-compatible server.').innerText()
  expect(reply).toMatch(/^In UTC it is \d+\/\d+\/\d{4}/)
  expect(await seriousViolations(page)).toEqual([])
  expect(problems).toEqual([])
})
