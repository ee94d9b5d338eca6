/** The gateway's sign-in and its port, and the gateway itself if it is running. */
import { once } from 'node:events'
import { warnOfWeakAuth } from '../../gateway/auth/warnings.js'
import { HttpCalls, knock } from '../../gateway/backends/foreign/http-calls.js'
import { tryJson } from '../../gateway/backends/json-replies.js'
import type { LoadedConfig } from '../../gateway/config/load.js'
import { localUrl } from '../../gateway/edges/http/addresses.js'
import { listen } from '../../gateway/edges/http/listen.js'
import { createLog } from '../../gateway/log.js'
import { isObject } from '../../protocol/json.js'
import { failed, inGatewaysWords, ok, warning, type Check } from './check.js'
import { networkFault } from './faults.js'

const REPLY_MS = 3_000
const MAX_REPLY_BYTES = 4_000

export async function checkAuth(config: LoadedConfig): Promise<Check[]> {
  const checks: Check[] = []
  const login = config.auth === 'none' ? undefined : config.auth
  const write = (line: string): void => {
    const { msg } = JSON.parse(line) as { msg: string }
    checks.push(warning('auth', ...inGatewaysWords(msg, 'Configure auth.')))
  }
  warnOfWeakAuth(config, login !== undefined, createLog('warn', { write }))

  const url = login?.forward_url ?? login?.jwt?.jwks_url
  if (!url) return checks
  const { origin } = new URL(url)
  const key = login?.forward_url ? 'auth.forward_url' : 'auth.jwt.jwks_url'
  const reached = await knock(url).then(
    () => ok('auth', `${origin} takes connections.`),
    (error) => failed('auth', ...networkFault(error, origin, key)),
  )
  return [...checks, reached]
}

/** `held` says whether some gateway has this configuration's store open. */
export async function checkGateway(config: LoadedConfig, held?: boolean): Promise<Check[]> {
  const { host, port } = config.server
  const fault = await tryToListen(config)
  if (!fault) {
    const free = ok('port', `${host}:${port} can be bound.`)
    if (!held) return [free, ok('gateway', 'It is not running. "paperclip serve" starts it.')]
    const message = 'A gateway has the store, but is mounted in an app or listens elsewhere.'
    return [free, warning('gateway', message, 'To check it, name its port with --port.')]
  }

  const unbound = failed('port', ...inGatewaysWords(fault, 'Check --host or server.host.'))
  if ((fault.cause as NodeJS.ErrnoException | undefined)?.code !== 'EADDRINUSE') return [unbound]
  const url = localUrl({ localAddress: host, localPort: port })
  const readiness = await askReadiness(url, held)
  if (!readiness) return [unbound]
  if (held === false) {
    return [{ ...unbound, message: `A gateway with another store is listening on ${url}.` }]
  }
  return [ok('port', `The gateway is listening on ${url}.`), readiness]
}

/** Listens as the gateway does, and stops before any request can be taken. */
async function tryToListen(config: LoadedConfig): Promise<Error | undefined> {
  try {
    const server = await listen({ ...config.server, localOnly: config.auth === undefined })
    await once(server.close(), 'close')
    return undefined
  } catch (error) {
    return error as Error
  }
}

/** Gives nothing if what listens is no gateway. */
async function askReadiness(url: string, held?: boolean): Promise<Check | undefined> {
  const http = new HttpCalls(MAX_REPLY_BYTES)
  const signal = AbortSignal.timeout(REPLY_MS)
  try {
    const reply = await http.send({ signal }, { url: `${url}/readyz`, method: 'GET' })
    const body = tryJson(await http.text(reply))
    if (!isObject(body)) return undefined
    if (body.status === 'ready') return ok('gateway', 'It is running and ready.')
    const metadata = isObject(body.payload) && body.payload.metadata
    if (!isObject(metadata) || metadata.code !== 'overloaded') return undefined
    return failed('gateway', String(metadata.error), 'If that lasts, read its log for the cause.')
  } catch {
    if (!held || !signal.aborted) return undefined
    const message = `It has the store, but did not answer within ${REPLY_MS} ms.`
    return failed('gateway', message, 'See whether its process is suspended or busy; restart it.')
  } finally {
    await http.close()
  }
}
