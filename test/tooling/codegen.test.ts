import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, it } from 'vitest'
import { generate } from '../../src/tooling/codegen/index.js'
import { node } from '../cli/command.js'
import { missing, python, sdk } from '../python/python.js'
import { tempFolder } from '../support/folder.js'

const main = resolve('dist/cli/main.js')

function project() {
  const cwd = tempFolder()
  const declare = (output: object) =>
    writeFileSync(
      join(cwd, 'contract.json'),
      JSON.stringify({ agent_id: 'mail', version: '1', actions: { find: { output } } }),
    )
  declare({ type: 'string', format: 'email' })
  const codegen = (...args: string[]) =>
    node([main, 'codegen', 'contract.json', ...args], { cwd }).done
  return { cwd, declare, codegen }
}

it('keeps an action durable in the contract that it writes', () => {
  const contract = { agent_id: 'mail', version: '1', actions: { send: { durable: true } } }
  expect(generate(contract, 'typescript').code).toMatch(/"?durable"?: true/)
})

it('writes to stdout or a file, and checks that file', async () => {
  const { cwd, declare, codegen } = project()
  const toFile = ['--lang', 'python', '--out', 'made/models.py']
  const file = join(cwd, 'made/models.py')
  const printed = await codegen('--lang', 'python')
  expect(printed).toMatchObject({
    code: 0,
    stderr: 'note: only the gateway checks find/output/format\n',
  })
  expect(await codegen(...toFile, '--check')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is missing'),
  })
  expect(existsSync(file)).toBe(false)

  expect(await codegen(...toFile)).toMatchObject({ code: 0, stdout: '' })
  expect(readFileSync(file, 'utf8')).toBe(printed.stdout)
  writeFileSync(file, `\ufeff${printed.stdout.replaceAll('\n', '\r\n')}`)
  expect(await codegen(...toFile, '--check')).toEqual({ code: 0, stdout: '', stderr: '' })
  declare({ type: 'integer' })
  expect(await codegen(...toFile, '--check')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is stale'),
  })
})

it.skipIf(missing).each([
  [[], ['-m', 'paperclip_protocol', 'serve', 'Word Count/agent.py'], 'word-count', ''],
  [[], ['-m', 'paperclip_protocol', 'serve', 'Word Count/'], 'word-count', ''],
  [[], ['-m', 'paperclip_protocol', 'serve', 'Word Count', '--agent-id', 'words'], 'words', ''],
  [['--agent-id', 'words'], ['Word Count/agent.py'], 'words', ''],
  [[], ['Word Count/agent.py'], 'python', expect.stringContaining('Add --agent-id')],
])('names a Python agent, given %j and %j', async (flags, args, name, stderr) => {
  const cwd = tempFolder()
  mkdirSync(join(cwd, 'Word Count'))
  writeFileSync(
    join(cwd, 'Word Count/agent.py'),
    `import paperclip_protocol as p
count = p.paperclip_action("count")(lambda: 0)
if __name__ == "__main__": p.Agent([count]).serve_stdio()`,
  )
  const command = [main, 'codegen', '--lang', 'typescript', ...flags, '--', python, ...args]
  expect(await node(command, { cwd, env: { PYTHONPATH: sdk } }).done).toMatchObject({
    stdout: expect.stringMatching(new RegExp(`agent_id"?: ["']${name}["']`)),
    stderr,
  })
})

it.each([
  [['--lang', 'python', '--agent-id', 'Words'], '--agent-id must be'],
  [[], '--lang'],
  [['--lang', 'rust'], 'typescript, python'],
  [['--lang', 'python', '--check'], 'Add --out'],
  [['--lang', 'python', '--out', '.'], 'Cannot read .'],
  [['--lang', 'typescript', '--out', 'contract.json'], 'was not written by codegen'],
])('takes %j for a wrong call', async (args, message) => {
  expect(await project().codegen(...args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  })
})
