import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished } from 'vitest'
import { stringify } from 'yaml'
import { caller } from './caller.js'
import { tempFolder } from './folder.js'
import { startGateway, withTestDefaults, type Config } from './gateway.js'

const main = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

export function writeConfig(config: Config, folder: string): string {
  const file = join(folder, 'paperclip.yaml')
  writeFileSync(file, stringify(withTestDefaults(config, folder), { aliasDuplicateObjects: false }))
  return file
}

/** `paperclip serve` from dist/, once it is ready. Rejects with its output if it exits first. */
export async function spawnGateway(config: Config, folder = tempFolder(), launcher: string[] = []) {
  const args = [main, 'serve', '--config', writeConfig(config, folder), '--port', '0']
  const [program, ...rest] = [...launcher, process.execPath, ...args]
  const child = spawn(program!, rest)
  const exited = once(child, 'exit')
  /** Sends the signal, and resolves to the exit code. */
  const stop = async (signal: NodeJS.Signals) => {
    child.kill(signal)
    return (await exited)[0] as number | null
  }
  onTestFinished(async () => void (await stop('SIGKILL')))

  const logs: any[] = []
  let stderr = ''
  child.stderr.on('data', (chunk) => (stderr += chunk))
  const url = await new Promise<string>((resolve, reject) => {
    createInterface({ input: child.stdout }).on('line', (line) => {
      const entry = JSON.parse(line)
      logs.push(entry)
      if (entry.msg === 'listening') resolve(entry.url)
    })
    child.on('close', (code) =>
      reject(new Error(`Exit code ${code}: ${stderr}${JSON.stringify(logs)}`)),
    )
  })
  await expect.poll(async () => (await fetch(`${url}/readyz`)).status).toBe(200)
  /** Another gateway on the same store, in this process, for when this one has gone. */
  const successor = () => startGateway(config, folder)
  const crashAndRestart = () => stop('SIGKILL').then(successor)
  return { ...caller(url), child, stop, successor, crashAndRestart, logs, folder }
}
