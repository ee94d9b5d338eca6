import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { cuttingProxy } from '../support/cutting-proxy.js'

/** How long anything may take before it counts as a hang. It measures nothing. */
export const PATIENCE_MS = 90_000

export async function until(what: string, reached: () => boolean | Promise<boolean>) {
  const end = Date.now() + PATIENCE_MS
  while (!(await reached())) {
    if (Date.now() > end) throw new Error(`Waited ${PATIENCE_MS} ms in vain for ${what}.`)
    await sleep(20)
  }
}

/**
 * A program that logs `listening` with its `url`, behind a proxy. The proxy's address lasts
 * through restarts, so each process can take a free port.
 */
export async function service(args: string[], logFile: string, program = process.execPath) {
  const target = new URL('http://127.0.0.1')
  const proxy = await cuttingProxy(target)
  proxy.down()
  let child: ChildProcess | undefined
  let exited: Promise<unknown> | undefined

  async function start(): Promise<void> {
    const { stdout, stderr } = (child = spawn(program, args))
    exited = once(child, 'exit')
    stderr.on('data', (chunk) => appendFileSync(logFile, chunk))
    target.href = await new Promise<string>((resolve, reject) => {
      createInterface({ input: stdout }).on('line', (line) => {
        appendFileSync(logFile, `${line}\n`)
        if (line.includes('"msg":"listening"')) resolve(JSON.parse(line).url)
      })
      exited!.then(() => reject(new Error(`${args[0]} did not start. See ${logFile}.`)), reject)
      setTimeout(reject, PATIENCE_MS, new Error(`${args[0]} hangs. See ${logFile}.`)).unref()
    })
    proxy.up()
  }

  async function stop(signal: NodeJS.Signals): Promise<void> {
    const running = child?.kill(signal)
    const force = setTimeout(() => child?.kill('SIGKILL'), PATIENCE_MS)
    await exited
    clearTimeout(force)
    // Its port is free now, and may become another program's.
    proxy.down()
    if (!running) throw new Error(`${args[0]} had ended by itself. See ${logFile}.`)
    if (signal !== 'SIGKILL' && child!.exitCode !== 0) {
      throw new Error(`${args[0]} did not stop cleanly. See ${logFile}.`)
    }
  }

  return {
    url: proxy.url,
    pid: () => child!.pid!,
    start,
    restart: (signal: NodeJS.Signals) => stop(signal).then(start),
    async pause(ms: number) {
      child!.kill('SIGSTOP')
      await sleep(ms)
      child!.kill('SIGCONT')
    },
    cut: async () => proxy.cut(),
    async close() {
      child?.kill('SIGKILL')
      await exited
      await proxy.close()
    },
  }
}
