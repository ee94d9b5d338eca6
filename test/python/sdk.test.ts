import { execFile } from 'node:child_process'
import { cpSync, existsSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { describe, expect, it } from 'vitest'
import { tempFolder } from '../support/folder.js'
import { missing, python, sdk } from './python.js'

const run = (args: string[], options: object) =>
  promisify(execFile)(python, args, options).catch((error) =>
    expect.fail(`${error.stdout}${error.stderr}`),
  )

describe.skipIf(missing)('the Python SDK', () => {
  it('passes its own tests', async () => {
    const { stdout } = await run(['-m', 'pytest', '-q', '-p', 'no:cacheprovider'], { cwd: sdk })
    expect(stdout).toMatch(/\d+ passed/)
  })

  it('installs with pip, with its types', async () => {
    const folder = tempFolder()
    const site = join(folder, 'site')
    cpSync(sdk, join(folder, 'python'), { recursive: true })
    const offline = ['--no-index', '--no-build-isolation', '--disable-pip-version-check']
    await run(['-m', 'pip', 'install', ...offline, '--target', site, './python'], { cwd: folder })
    const script =
      'import importlib.resources as r, paperclip_protocol.testing;' +
      'print(r.files("paperclip_protocol").joinpath("py.typed").is_file())'
    expect((await run(['-S', '-c', script], { cwd: site })).stdout).toBe('True\n')
    expect(existsSync(join(site, 'paperclip_protocol/langgraph/_handler.py'))).toBe(true)
  })
})
