import { spawn, type SpawnOptions } from 'node:child_process'
import { once } from 'node:events'

/** Starts Node as a real process. `output` grows as it writes. */
export function node(
  args: string[],
  { stdin = '', ...options }: SpawnOptions & { stdin?: string } = {},
) {
  const child = spawn(process.execPath, args, options)
  const output = { stdout: '', stderr: '' }
  child.stdout!.setEncoding('utf8').on('data', (text) => (output.stdout += text))
  child.stderr!.setEncoding('utf8').on('data', (text) => (output.stderr += text))
  child.stdin!.on('error', () => {}).end(stdin)
  return { child, output, done: once(child, 'close').then(([code]) => ({ code, ...output })) }
}
