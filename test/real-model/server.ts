/** llama.cpp's server with a real model, on one thread and on loopback. */
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

export const CONTEXT_TOKENS = 1024

const INSTALL = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'paperclip/llama')

export async function launchLlama(...more: string[]) {
  const installed = join(INSTALL, 'bin/llama-server')
  const child = spawn(existsSync(installed) ? installed : 'llama-server', [
    ...['--model', process.env.MODEL_GGUF || join(INSTALL, 'model.gguf')],
    ...'--host 127.0.0.1 --port 0 --offline --jinja'.split(' '),
    ...`--threads 1 --parallel 1 --poll 0 --cache-ram 0 --ctx-size ${CONTEXT_TOKENS}`.split(' '),
    ...more,
  ])
  const exited = once(child, 'exit')
  let output = ''
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text))

  let address: string | undefined
  while (!(address = /listening on (http:\S+)\s/.exec(output)?.[1])) {
    if (await Promise.race([exited, sleep(100)])) throw new Error(`llama-server ended:\n${output}`)
  }
  return {
    url: `${address}/v1`,
    /** Whether the model is at work, and how many tokens it has written for its latest request. */
    async slot() {
      const [{ is_processing, next_token }] = await (await fetch(`${address}/slots`)).json()
      return { busy: is_processing as boolean, written: [next_token].flat()[0].n_decoded as number }
    },
    async stop() {
      child.kill('SIGKILL')
      await exited
    },
  }
}
