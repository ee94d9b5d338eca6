import { existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, it, onTestFinished, vi } from 'vitest'
import { createAgent, serveHttp } from '../../src/agent/index.js'
import { readContract } from '../../src/tooling/source.js'
import { node } from '../cli/command.js'
import { missing, python, sdk } from '../python/python.js'
import { tempFolder } from '../support/folder.js'
import { isRunning, ps } from '../support/raw-stdio-agent.js'
import { serve } from '../support/servers.js'

const CONTRACT = { agent_id: 'toy', version: '1', actions: { echo: { idempotent: true } } }
const TEXT = JSON.stringify(CONTRACT)

function project(files: Record<string, string>) {
  const cwd = tempFolder()
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text)
  const env = { ...process.env, PYTHONPATH: sdk }
  const start = (...args: string[]) => node([resolve('dist/cli/main.js'), ...args], { cwd, env })
  return { cwd, start, run: (...args: string[]) => start(...args).done }
}

it.each([
  ['a.json', `\ufeff${TEXT}\r\n`],
  ['a.YML', 'agent_id: toy\r\nversion: "1"\r\nactions:\r\n  echo: { idempotent: true }\r\n'],
  ['a.cjs', `module.exports = ${TEXT}`],
  ['a.mjs', `export const a = await ${TEXT}; export default { contract: a }`],
])('reads %s', async (name, text) => {
  expect(await readContract(join(project({ [name]: text }).cwd, name))).toEqual(CONTRACT)
})

it.skipIf(!ps)('reads a TypeScript agent that serves, prints and leaves timers', async () => {
  const { cwd, run } = project({
    'id.ts': `export enum Id { Toy = 'toy' }`,
    'agent.ts': `
      import { writeFileSync, writeSync } from 'node:fs'
      import { createAgent, serveStdio } from './paperclip/dist/agent/index.js'
      import { Id } from './id.js'
      writeFileSync('pid', String(process.pid))
      writeSync(1, 'noise')
      setInterval(() => console.log('noise'), 1)
      export const agent = createAgent({ ...${TEXT}, agent_id: Id.Toy }, { echo: (x: unknown) => x })
      serveStdio(agent)`,
  })
  symlinkSync(resolve('.'), join(cwd, 'paperclip'))
  const { code, stdout, stderr } = await run('contract', 'agent.ts')
  expect([code, stderr, JSON.parse(stdout)]).toEqual([0, '', CONTRACT])
  expect(isRunning(Number(readFileSync(join(cwd, 'pid'))))).toBe(false)
})

it('needs a name to choose among several contracts', async () => {
  const { cwd } = project({ 'a.ts': `export const a = ${TEXT}, b = { ...a, version: '2' }` })
  const file = join(cwd, 'a.ts')
  await expect(readContract(file)).rejects.toThrow(`several. Name one: ${file}#a, ${file}#b`)
  await expect(readContract(`${file}#c`)).rejects.toThrow('exports none as "c"')
  expect((await readContract(`${file}#b`)).version).toBe('2')
})

it.each([
  ['a.ts', 'export const n = 1', 'exports no contract'],
  ['a.ts', 'throw new Error("Set API_KEY")', 'Set API_KEY'],
  ['a.ts', 'console.error("No key"); process.exit(1)', /exited before[^]*No key/],
  ['a.json', '{"agent_id":"toy","actions":{}}', 'contract/version'],
  ['a.py', '', '-- python3'],
])('says why %s with %s gives none', async (name, text, why) => {
  await expect(readContract(join(project({ [name]: text }).cwd, name))).rejects.toThrow(why)
})

it('asks an agent at a URL', async () => {
  const server = await serveHttp(createAgent(CONTRACT, { echo: () => 1 }), { port: 0 })
  onTestFinished(server.close)
  expect(await readContract(server.url)).toEqual({ ...CONTRACT, resumable: true })
  const site = await serve((_, res) => res.end('<html>'))
  await expect(readContract(site)).rejects.toThrow('its answer is not JSON')
})

it('quotes a command that fails, and exits with 2 for a wrong call', async () => {
  const { run } = project({ 'a.json': TEXT })
  const crash = await run('contract', '--', process.execPath, '-e', 'throw Error("No key")')
  expect(crash).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('No key') })
  expect((await run('contract', 'python3', 'a.py')).stderr).toContain('command goes after --')
  expect((await run('diff', 'a.json', 'absent.json')).code).toBe(2)
})

it.skipIf(!ps)('takes a silent command with it when interrupted', async () => {
  const { cwd, start } = project({})
  const script =
    'fs.writeFileSync("p", "" + process.pid); fs.renameSync("p", "pid"); setTimeout(() => {}, 60000)'
  const { child, done } = start('contract', '--', process.execPath, '-e', script)
  await vi.waitUntil(() => existsSync(join(cwd, 'pid')), 20_000)
  child.kill('SIGINT')
  await done
  expect(child.signalCode).toBe('SIGINT')
  expect(isRunning(Number(readFileSync(join(cwd, 'pid'))))).toBe(false)
})

it.skipIf(missing)('compares a saved contract with a Python agent that uses Pydantic', async () => {
  const tools = (cat: string, limit: number, more: string, result: string) => `
from enum import Enum
from typing import Annotated, Literal
from pydantic import BaseModel, Field
from paperclip_protocol import paperclip_action
class Size(Enum):
    S = "s"
class ${cat}(BaseModel):
    kind: Literal["cat"]
    lives: int = Field(${limit}, le=${limit}, description="Up to ${limit}")
    kittens: list["${cat}"] = []
class Dog(BaseModel):
    kind: Literal["dog"]
    size: Size | None = None
    at: tuple[int, float]
class Home(BaseModel):
    pet: Annotated[${cat} | Dog, Field(discriminator="kind")]
@paperclip_action("adopt")
def adopt(home: Home, tags: dict[str, int]${more}) -> ${result}: ...
`
  const { cwd, run } = project({
    'v1.py': tools('Cat', 7, '', 'int'),
    'v2.py': tools('Feline', 9, ', note: str = ""', 'int'),
    'v3.py': tools('Feline', 5, '', 'float | None'),
  })
  const agent = (file: string) => [
    '--',
    python,
    '-m',
    'paperclip_protocol',
    'serve',
    file,
    '--agent-id',
    'pets',
  ]
  writeFileSync(join(cwd, 'old.json'), (await run('contract', ...agent('v1.py'))).stdout)
  const harmless = await run('diff', 'old.json', '--json', ...agent('v2.py'))
  expect([harmless.code, harmless.stderr]).toEqual([0, ''])
  expect(JSON.parse(harmless.stdout)).toMatchObject({
    compatible: true,
    breaking: [],
    warnings: [],
  })
  const breaking = await run('diff', 'old.json', ...agent('v3.py'))
  expect(breaking.code).toBe(1)
  expect(breaking.stdout.split('\n')).toEqual([
    'breaking: adopt/input/home/pet/lives must now be at most 5',
    'breaking: adopt/input/home/pet/kittens/*/lives must now be at most 5',
    'breaking: adopt/output may now be a fraction',
    'breaking: adopt/output may now be null',
    '4 breaking changes.',
    '',
  ])
})
