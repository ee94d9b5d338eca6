import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { freePort } from './free-port.js'

/** A real Redis on loopback, with its files in `folder`. It needs no test runner. */
export async function startRedis(folder: string, flags: string[] = [], program = 'redis-server') {
  const port = await freePort()
  const usual = ['--bind', '127.0.0.1', '--port', `${port}`, '--dir', folder, '--save', '']
  let child: ChildProcess
  let exited: Promise<unknown>

  async function start() {
    child = spawn(program, [...usual, '--appendonly', 'yes', ...flags])
    exited = once(child, 'exit')
    const lines: string[] = []
    await new Promise<void>((resolve, reject) => {
      createInterface({ input: child.stdout! }).on('line', (line) => {
        lines.push(line)
        if (/ready to accept connections/i.test(line)) resolve()
      })
      exited.then(() => reject(new Error(`Redis did not start: ${lines.join('\n')}`)), reject)
    })
  }

  await start()
  return {
    url: `redis://127.0.0.1:${port}`,
    /** Starts it again, on the same port and files. */
    start,
    signal: (signal: NodeJS.Signals) => void child.kill(signal),
    async stop(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal)
      await exited
    },
  }
}
