import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { caller, envelope } from '../../support/caller.js'
import { tempFolder } from '../../support/folder.js'
import { contractWith } from '../../support/raw-agent.js'
import { reservePort, serve } from '../../support/servers.js'
import { SECRET, type Behaviour, type Subject } from '../subject.js'

const contract = contractWith({ input: { type: 'object', required: ['behaviour'] } })
const requests = {
  request: (behaviour: Behaviour) => ({ action: 'work', input: { behaviour } }),
  invalid: { action: 'work', input: {} },
}

/** Sends a 1.0 event to the gateway, as the agent that was given this context. */
export const callBack = (context: any, event: string, payload?: object, fields?: object) =>
  caller(context.gateway_url.replace(/\/api\/paperclip$/, ''), context.scope_token).post(
    envelope('event', { event, payload, ...fields }, '1.0'),
  )

/** An older agent on stdio, and the process that took each of its requests. */
export function olderChild(protocol: string) {
  const PIDS = join(tempFolder(), 'pids')
  writeFileSync(PIDS, '')
  const child = fileURLToPath(new URL('older-child.js', import.meta.url))
  return {
    config: {
      type: 'stdio',
      protocol,
      command: [process.execPath, child, protocol],
      env: { PIDS, SECRET },
    },
    pids: () => readFileSync(PIDS, 'utf8').split('\n').filter(Boolean).map(Number),
  }
}

function isGone(pid: number): boolean {
  try {
    return !process.kill(pid, 0)
  } catch {
    return true
  }
}

const overStdio = (protocol: string): Subject => ({
  name: `${protocol} over stdio`,
  async start() {
    const { config, pids } = olderChild(protocol)
    return {
      ...requests,
      config: { ...config, contract },
      absent: { type: 'stdio', protocol, command: [join(tempFolder(), 'absent')] },
      counts: () => ({ begun: pids().length, stopped: [...new Set(pids())].filter(isGone).length }),
    }
  },
})

const overHttp = (protocol: string): Subject => ({
  name: `${protocol} over HTTP`,
  cannot: protocol === 'flat' ? { stream: 'a flat reply over HTTP has no events' } : {},
  async start() {
    const flat = protocol === 'flat'
    const counts = { begun: 0, stopped: 0 }
    const url = await serve(async (request, response) => {
      const { payload } = (await json(request)) as any
      const { behaviour } = flat ? payload : payload.input
      counts.begun++
      if (behaviour === 'hang') return response.on('close', () => counts.stopped++)
      if (behaviour === 'break') return response.destroy()
      if (behaviour === 'stream') {
        response.writeHead(202).end()
        for (const text of ['a', 'b']) await callBack(payload.context, 'delta', { text })
        return callBack(payload.context, 'completed', { data: { done: true } })
      }
      const failure = flat
        ? { error: { message: 'No luck', stack: SECRET } }
        : { metadata: { error: 'No luck', stack: SECRET } }
      const reply =
        behaviour === 'fail'
          ? { status: 'error', data: null, ...failure }
          : { status: 'success', data: { done: true } }
      response.end(JSON.stringify(flat ? reply : envelope('response', reply, '1.0')))
    })
    return {
      ...requests,
      config: { type: 'http', protocol, url, contract },
      absent: { type: 'http', protocol, url: (await reservePort()).url },
      counts: () => counts,
    }
  },
})

export default ['1.0', 'flat'].flatMap((protocol) => [overHttp(protocol), overStdio(protocol)])
