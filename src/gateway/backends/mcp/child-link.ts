/** A server as a child process. The SDK's own transport would not supervise it, nor its children. */
import {
  PARSE_ERROR,
  parseJSONRPCMessage,
  type JSONRPCMessage,
  type Transport,
} from '@modelcontextprotocol/client'
import { messageOf } from '../../../protocol/failures.js'
import { clip, isObject } from '../../../protocol/json.js'
import type { BackendHost, Closure } from '../backend.js'
import { logStray, type Child, type CommandSettings } from '../child-process.js'
import { Lost, type Result } from '../foreign/service.js'
import { pastJsonLimits, tryJson } from '../json-replies.js'
import { Supervisor } from '../supervisor.js'
import type { Call } from './call.js'
import { prepare } from './incoming.js'
import { McpSession, type Link } from './session.js'

/** The requests that have a deadline while calls are under way. */
const TIMED_METHODS = new Set(['tools/list', 'ping'])

interface Process {
  child: Child
  session: McpSession
  transport: Transport
  greeted?: boolean
}

export class ChildLink implements Link {
  readonly #host: BackendHost
  readonly #supervisor: Supervisor
  #current?: Process
  /** Some older servers exit at any request before `initialize`, so the next try begins with it. */
  #legacy = false

  constructor(settings: CommandSettings, host: BackendHost) {
    this.#host = host
    this.#supervisor = new Supervisor(settings, host, {
      spawned: (child) => void this.#greet(child),
      line: (line) => this.#line(line),
      oversize: (closure) => this.#oversize(closure),
      exited: (closure) => this.#exited(closure),
    })
  }

  async session(): Promise<McpSession> {
    await this.#supervisor.ready()
    return this.#current!.session
  }

  async carry(call: Call, session: McpSession): Promise<Result> {
    if (this.#supervisor.isReady && session === this.#current?.session) {
      call.job.sharesPause(this.#current.child.output)
      call.job.started()
    } else call.lose({ how: 'unsent', what: 'is not running' })
    const result = await session.carry(call)
    this.#supervisor.provedItself()
    return result
  }

  async close(): Promise<void> {
    await this.#supervisor.close()
  }

  async #greet(child: Child): Promise<void> {
    // By `pid` and `stderr` the SDK knows a child, whose silence means an older revision.
    const transport: Transport & { pid: null; stderr: null } = {
      pid: null,
      stderr: null,
      start: async () => {},
      send: async (message) => send(child, message),
      close: async () => child.kill(),
    }
    const session = new McpSession(this.#host)
    const mine: Process = { child, session, transport }
    this.#current = mine
    try {
      await session.connect(transport, this.#legacy)
      if (this.#current !== mine) return
      mine.greeted = true
      this.#supervisor.markReady()
    } catch (error) {
      if (this.#current !== mine) return
      this.#host.log.warn(
        { cause: messageOf(error) },
        'the process did not answer as an MCP server',
      )
      child.kill()
    }
  }

  #line(line: string): void {
    const parsed = tryJson(line)
    const closure = parsed === undefined && pastJsonLimits(line)
    if (closure) return this.#refuse(idAtEitherEnd(line), new Lost(closure))
    let message: JSONRPCMessage
    try {
      if (isObject(parsed) && parsed.jsonrpc) prepare(parsed, this.#host.log)
      message = parseJSONRPCMessage(parsed)
    } catch (fault) {
      if (fault instanceof Lost && isObject(parsed)) {
        return this.#refuse(parsed.method ? undefined : parsed.id, fault)
      }
      logStray(this.#host, line)
      if (!isObject(parsed) || !parsed.jsonrpc || parsed.method) return
      if (typeof parsed.id !== 'number') return
      // A malformed reply is still the only one that its request will get.
      const error = { code: PARSE_ERROR, message: `the reply is malformed: ${clip(line)}` }
      message = { jsonrpc: '2.0', id: parsed.id, error }
    }
    this.#receive(message)
  }

  #receive(message: JSONRPCMessage): void {
    if (!('method' in message)) this.#current?.child.output.keepOpenFor(message.id, false)
    this.#current?.transport.onmessage?.(message)
  }

  /** Fails the request that a message answers. If that is not known, the blame is as for size. */
  #refuse(id: unknown, lost: Lost): void {
    this.#host.log.warn(`the agent ${lost.closure.what}`)
    if (typeof id !== 'number') return this.#oversize(lost.closure)
    const error = { code: PARSE_ERROR, message: lost.message, data: lost }
    this.#receive({ jsonrpc: '2.0', id, error })
  }

  /** Blames a call that is alone. Several are lost with the process. */
  #oversize(closure: Closure): void {
    const [call, other] = this.#current?.session.calls ?? []
    if (!other) call?.lose(closure)
  }

  #exited(closure: Closure): void {
    if (!this.#current) return
    const { session, transport, greeted } = this.#current
    this.#current = undefined
    if (!greeted) this.#legacy = !this.#legacy
    for (const call of session.calls) call.lose(closure)
    transport.onclose?.()
  }
}

/** Writes a message. The child's output is not paused while a request with a deadline is open. */
function send(child: Child, message: JSONRPCMessage): void {
  child.write(message)
  if (!('method' in message)) return
  if ('id' in message && TIMED_METHODS.has(message.method)) {
    child.output.keepOpenFor(message.id, true)
  } else if (message.method === 'notifications/cancelled') {
    child.output.keepOpenFor(message.params?.requestId, false)
  }
}

/** The id of a reply that cannot be parsed. SDKs write it before the result, or after. */
function idAtEitherEnd(line: string): number | undefined {
  const [head, tail] = [line.slice(0, 100), line.slice(-100)]
  if (/^[^[{]*\{[^[{]*"method"/.test(head)) return undefined
  const found = /^\s*\{[^[{]*"id":\s*(\d+)/.exec(head) ?? /"id":\s*(\d+)[^\]}]*\}\s*$/.exec(tail)
  return found ? Number(found[1]) : undefined
}
