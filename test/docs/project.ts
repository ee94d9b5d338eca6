/** A reader's project: the built package, and the files that a page names. */
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { createGateway } from 'paperclip-protocol/gateway'
import { expect, onTestFinished } from 'vitest'
import { parse, stringify } from 'yaml'
import { caller } from '../support/caller.js'
import { tempFolder } from '../support/folder.js'
import { blocksOf, ROOT } from './manual.js'

export function project(page?: string) {
  // The package is found in the project, and every other one in the folder above.
  const outer = tempFolder()
  const folder = join(outer, 'project')
  mkdirSync(join(folder, 'node_modules'), { recursive: true })
  symlinkSync(ROOT, join(folder, 'node_modules/paperclip-protocol'))
  symlinkSync(join(ROOT, 'node_modules/.bin'), join(folder, 'node_modules/.bin'))
  symlinkSync(join(ROOT, 'node_modules'), join(outer, 'node_modules'))

  function write(file: string, text: string): string {
    const path = join(folder, file)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, text)
    return path
  }
  write('package.json', '{ "type": "module" }')
  for (const { file, code } of page ? blocksOf(page) : []) if (file) write(file, code)

  /** Runs a program to its end, and gives what it printed. */
  async function run(program: string, ...args: string[]): Promise<string> {
    const running = promisify(execFile)(program, args, { cwd: folder })
    onTestFinished(() => void running.child.kill('SIGKILL'))
    const ended = await running.catch((error) => expect.fail(`${error.message}\n${error.stdout}`))
    return ended.stdout
  }

  /** Starts a program that goes on until the test ends. Gives a wait for what it prints. */
  function start(program: string, ...args: string[]) {
    const child = spawn(program, args, { cwd: folder })
    const closed = once(child, 'close')
    onTestFinished(async () => void (child.kill('SIGKILL'), await closed))
    let output = ''
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))
    return async (pattern: RegExp) => {
      await expect.poll(() => output).toMatch(pattern)
      return pattern.exec(output)!
    }
  }

  /** A gateway on a free port, from a paperclip.yaml with this text and these further sections. */
  async function serve(yaml: string, more: object = {}) {
    const paperclip = { handshake_timeout_ms: 20_000, shutdown_grace_ms: 0 }
    const logs: any[] = []
    const file = write('paperclip.yaml', stringify({ ...parse(yaml), paperclip, ...more }))
    const gateway = await createGateway(file, {
      log: { write: (line) => void logs.push(JSON.parse(line)) },
    })
    onTestFinished(() => gateway.close())
    const url = await gateway.listen({ port: 0 })
    await gateway.ready()
    /** The same code, with this gateway's address for the usual one. */
    const aim = (code: string) => code.replaceAll('127.0.0.1:8000', new URL(url).host)
    return { ...caller(url), aim, logs }
  }

  const runTypeScript = (code: string) =>
    run(process.execPath, '--import', 'tsx', write('program.ts', code))

  return { folder, write, run, start, serve, runTypeScript }
}
