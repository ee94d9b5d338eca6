import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { RULES } from '../../../src/tooling/conformance/report.js'
import { node } from '../../cli/command.js'
import { tempFolder } from '../../support/folder.js'
import { here, overHttp, overStdio, SECRET } from './agents.js'

const conformance = (...args: string[]) =>
  node([here('../../../dist/cli/main.js'), 'conformance', '--handshake-ms', '20000', ...args])
const WORK = ['--action', 'work', '--input', '{"ms":0}']
const SDK = ['--env', 'SECRET=s', '--', process.execPath, here('sdk-agent.js')]
const CONFIRM = ['--action', 'confirm', '--input', '{"count":1}']

it('reports as JSON, and sends its headers with every message', async () => {
  const { url, seen } = await overHttp('none')
  const flags = ['--scope-secret', SECRET, '--header', 'X-Key: a:b', '--json']
  const { code, stdout } = await conformance('--url', url, ...WORK, ...flags).done
  expect(code).toBe(0)
  expect(JSON.parse(stdout).results.map(({ rule }: any) => rule)).toEqual(Object.keys(RULES))
  expect(new Set(seen.map((headers: any) => headers['x-key']))).toEqual(new Set(['a:b']))
})

it('answers questions', async () => {
  const flags = ['--scope-secret', 's', '--answer', '2']
  const { code, stdout } = await conformance(...CONFIRM, ...flags, ...SDK).done
  expect(stdout).toMatch(/^pass +questions$/m)
  expect(code).toBe(0)
})

it('names the rule, and shows the frame and the log as text', async () => {
  const { code, stdout } = await conformance(...WORK, '--', ...overStdio('output').command).done
  expect(code).toBe(1)
  expect(stdout).toMatch(/^FAIL output: .*\n.*data\/done.*\n {2}> .*\n {2}< .*"done":"yes"/m)
  expect(stdout).toContain('Ready \\u001b[2J')
})

it.each([
  [WORK, 'Name one agent'],
  [[...WORK, '--url', 'localhost:9000'], '--url must be an http'],
  [[...WORK, '--url', 'http://127.0.0.1', '--header', 'key'], '"Name: value"'],
  [['--action', 'confirn', ...SDK], '"confirm"'],
  [['--action', 'confirm', ...SDK], 'count'],
  [[...CONFIRM, ...SDK], '--scope-secret'],
  [[...CONFIRM, '--scope-secret', 's', ...SDK], 'Add --answer with a number'],
  [[...CONFIRM, '--scope-secret', 's', '--answer', 'true', ...SDK], 'does not fit'],
])('takes %j for a wrong call', async (args, message) => {
  const { code, stdout, stderr } = await conformance(...args).done
  expect(stderr).toContain(message)
  expect([code, stdout]).toEqual([2, ''])
})

it('fails a command that cannot start', async () => {
  const { code, stdout } = await conformance(...WORK, '--', join(tempFolder(), 'absent')).done
  expect(stdout).toContain('could not be started')
  expect(code).toBe(1)
})

it.each([
  ['deaf', undefined],
  ['deaf', 'SIGTERM'],
  ['hang', 'SIGINT'],
] as const)('leaves no child behind: %s, with %s', async (fault, signal) => {
  const file = join(tempFolder(), 'pid')
  const limit = ['--timeout-ms', signal ? '50000' : '3000']
  const { child, done } = conformance(...WORK, ...limit, '--', ...overStdio(fault, file).command)
  const pid = () => (existsSync(file) ? Number(readFileSync(file, 'utf8')) : 0)
  await expect.poll(pid).toBeGreaterThan(0)
  if (signal) child.kill(signal)
  expect((await done).code).toBe(signal ? 130 : 1)
  expect(() => process.kill(pid(), 0)).toThrow('ESRCH')
})

it('has each rule in its manual', () => {
  const manual = readFileSync(here('../../../docs/reference/conformance.md'), 'utf8')
  expect(Object.keys(RULES).filter((rule) => !manual.includes(`| \`${rule}\``))).toEqual([])
})
