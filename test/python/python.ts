/** The Python of `.ci/python`, and the agent in fixture/ under it. */
import { spawn } from 'node:child_process'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'
import { SECRET } from '../backends/subject.js'
import { cuttingProxy } from '../support/cutting-proxy.js'
import { tempFolder } from '../support/folder.js'
import { python, sdk } from '../support/python-paths.js'
import { serve } from '../support/servers.js'

export { python, sdk }
export const fixture = fileURLToPath(new URL('fixture', import.meta.url))

export const missing = existsSync(python)
  ? undefined
  : 'run .ci/python to install Python and pytest'
if (missing && process.env.CI) throw new Error(`Python is missing: ${missing}.`)
if (missing) console.warn(`Skipping the Python SDK's tests: ${missing}.`)

function counted() {
  const COUNTS = join(tempFolder(), 'counts')
  writeFileSync(COUNTS, '')
  const count = (word: string) => readFileSync(COUNTS, 'utf8').split(word).length - 1
  return {
    env: { COUNTS, SECRET, PYTHONPATH: sdk },
    counts: () => ({ begun: count('begun'), stopped: count('stopped') }),
  }
}

export function overStdio() {
  const { env, counts } = counted()
  // -S leaves out site-packages, so this is the standard library alone.
  const command = [python, '-S', '-m', 'paperclip_protocol', 'serve', fixture]
  return { config: { type: 'stdio', command, env }, counts }
}

/** Behind a proxy that can cut its connections. It stops when the test ends. */
export async function underUvicorn(path = '/api/paperclip/trigger', grace_ms = 0) {
  const { env, counts } = counted()
  const target = new URL('http://127.0.0.1')
  const proxy = await cuttingProxy(target)
  onTestFinished(() => proxy.close())
  const CUT_URL = await serve((_, res) => res.end(proxy.cut))
  const { port, ...started } = await uvicorn({ ...env, CUT_URL, GRACE_MS: String(grace_ms) })
  target.port = port
  const url = proxy.url + path
  return { config: { type: 'http', url, scope_secret: SECRET }, url, counts, proxy, ...started }
}

export async function uvicorn(env: Record<string, string>) {
  const child = spawn(python, [join(fixture, '_app.py')], { env })
  onTestFinished(() => void child.kill('SIGKILL'))
  let log = ''
  child.stderr.on('data', (chunk) => (log += chunk))
  for await (const line of createInterface({ input: child.stdout }))
    if (line.startsWith('port ')) return { port: line.slice(5), child, log: () => log }
  throw new Error(`uvicorn did not start: ${log}`)
}
