import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { serveHttp } from 'paperclip-protocol/agent'
import { onTestFinished } from 'vitest'
import { checkConformance, type Report } from '../../../src/tooling/conformance/index.js'
import { python, sdk } from '../../python/python.js'
import { serve } from '../../support/servers.js'
import { handWritten } from './hand-written.js'
import { sdkAgent } from './sdk-agent.js'

export const SECRET = 'a secret'
export const here = (name: string) => fileURLToPath(new URL(name, import.meta.url))

export const overStdio = (fault: string, ...rest: string[]) => ({
  command: [process.execPath, here('hand-written.js'), fault, ...rest],
  env: { SECRET },
})

export async function overHttp(fault: string, resumable = false) {
  const { receive, worked } = handWritten(fault, { resumable, secret: SECRET })
  const headers: object[] = []
  const url = await serve(async (req, res) => {
    headers.push(req.headers)
    const write = (line: string) => res.writableEnded || res.write(`${line}\n`)
    receive(await json(req), { write, end: () => res.end() })
  })
  return { url, worked, seen: headers }
}

export const check = (target: any, settings: object = {}) =>
  checkConformance(target, {
    action: 'work',
    input: { ms: 0 },
    scopeSecret: SECRET,
    handshakeMs: 20_000,
    answer: () => 2,
    ...settings,
  })
export const having = ({ results }: Report, wanted: string) =>
  results.filter(({ status }) => status === wanted).map(({ rule }) => rule)
export const resultOf = ({ results }: Report, name: string) =>
  results.find(({ rule }) => rule === name)!

export const HTTP_ONLY = ['heartbeat', 'early-cancel', 'reattach', 'reattach-unknown']

const env = { SECRET, PYTHONPATH: sdk, PYTHONDONTWRITEBYTECODE: '1' }
export async function typescriptOverHttp() {
  const server = await serveHttp(sdkAgent(SECRET), { port: 0 })
  onTestFinished(server.close)
  return { url: server.url }
}
async function pythonOverHttp() {
  const child = spawn(python, [here('sdk_agent.py'), 'http'], { env })
  onTestFinished(() => void child.kill('SIGKILL'))
  return { url: `http://127.0.0.1:${Number(String(await once(child.stdout, 'data')))}` }
}
const child =
  (...command: string[]) =>
  () => ({ command, env })

/** Each SDK's name, how to start it, and the rules that it skips. */
export const SDKS = [
  ['TypeScript on stdio', child(process.execPath, here('sdk-agent.js')), HTTP_ONLY],
  ['TypeScript over HTTP', typescriptOverHttp, ['heartbeat']],
  ['Python on stdio', child(python, here('sdk_agent.py')), HTTP_ONLY],
  ['Python over HTTP', pythonOverHttp, ['heartbeat']],
] as const
