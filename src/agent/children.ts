/** Calls to other agents, through the gateway that holds the attempt. */
import { createBackoff } from '../client/backoff.js'
import type { Client } from '../client/client.js'
import { createClient } from '../client/create-client.js'
import { isPassing, type HttpOptions } from '../client/http/connection.js'
import type { Run } from '../client/run.js'
import type { Contract } from '../protocol/contract.js'
import { refusal, type PaperclipError } from '../protocol/failures.js'
import { GRACE_MS } from '../protocol/limits.js'
import type { JsonObject, ResultPayload, RunEvent } from '../protocol/messages.js'
import type { ChildOptions } from './run.js'

export interface ChildCall {
  agent: Contract | string
  action: string
  input: object
  options: ChildOptions
}

export interface Parent {
  readonly id: string
  /** That of the newest request, so it changes when a gateway reattaches. */
  readonly context: JsonObject
  readonly traceparent: string
  readonly ended: boolean
}

/** The parent's end of the stream of one child. */
export interface ChildLink {
  readonly id: string
  /** Cancels the child. */
  readonly cancelled: AbortSignal
  /** Ends the stream, and leaves the child as it is. */
  readonly closed: AbortSignal
  /** The gateway has stored the child. */
  accepted(): void
  /** May be given an event again. */
  receive(event: RunEvent): void
}

export const agentIdOf = ({ agent }: ChildCall): string =>
  typeof agent === 'string' ? agent : agent.agent_id

export const calleeOf = (call: ChildCall): string => `${agentIdOf(call)}/${call.action}`

const gatewayOf = ({ context }: Parent): string => String(context.gateway_url).replace(/\/+$/, '')

/** Every try carries one id, so a gateway that has the child already joins it. */
export async function callChild(
  parent: Parent,
  call: ChildCall,
  link: ChildLink,
  mayExist: boolean,
): Promise<ResultPayload> {
  const client = clientOf(parent, link)
  const { context, priority, timeout_ms, start_at } = call.options
  const { id: paperclip_id, cancelled } = link
  const start = (signal?: AbortSignal) => {
    const options = { context, priority, timeout_ms, start_at, paperclip_id, signal }
    return client.start(agentIdOf(call), call.action, call.input, options)
  }
  const cancelLater = (child: Run): Run => {
    const cancel = () => void child.cancel(cancelled.reason as string)
    if (cancelled.aborted) cancel()
    else cancelled.addEventListener('abort', cancel)
    return child
  }
  if (!mayExist) return (await follow(parent, link, () => start(cancelled))).result
  const child = await follow(parent, link, () => cancelLater(start())).catch((error: unknown) => {
    // A call that is named by its `id` may have another input in this pass.
    if ((error as PaperclipError).code !== 'conflict') throw error
    return follow(parent, link, () => cancelLater(client.run(paperclip_id)))
  })
  return child.result
}

/** Reads the journal of a child that has ended, if it still exists. */
export async function readChild(parent: Parent, link: ChildLink): Promise<void> {
  const client = clientOf(parent, link)
  await follow(parent, link, () => client.run(link.id)).catch((error: unknown) => {
    if ((error as PaperclipError).code !== 'unknown_run') throw error
  })
}

/** Throws only if the journal cannot be read, and never for the child's own failure. */
async function follow(parent: Parent, link: ChildLink, open: () => Run): Promise<Run> {
  // A client soon gives up on a gateway that it has never reached. This one is known to exist.
  const backoff = createBackoff(() => GRACE_MS)
  for (let tries = 1; ; tries++) {
    const child = open()
    try {
      for await (const event of child.events()) link.receive(event)
      return child
    } catch (error) {
      if (parent.ended || !isPassing(error, 'network', 'gateway')) throw error
      if (tries === 1) {
        console.error('Run %s will try its call again: %s', parent.id, (error as Error).message)
      }
      await backoff.wait(error)
    }
  }
}

/** Each request goes to the gateway that holds the attempt by then, with its newest token. */
export function gatewayOptions(parent: Parent): Required<Pick<HttpOptions, 'url' | 'fetch'>> {
  const { gateway_url, scope_token } = parent.context
  if (typeof gateway_url !== 'string' || typeof scope_token !== 'string') {
    const message = 'The request named no gateway to call through. Set its server.internal_url.'
    throw refusal('invalid_request', message)
  }
  const url = gatewayOf(parent)
  return {
    url,
    async fetch(address, init) {
      if (parent.ended) throw refusal('cancelled', 'The parent run has ended.')
      const headers = new Headers(init.headers)
      headers.set('authorization', `Bearer ${String(parent.context.scope_token)}`)
      headers.set('traceparent', parent.traceparent)
      return fetch(gatewayOf(parent) + address.slice(url.length), { ...init, headers })
    },
  }
}

function clientOf(parent: Parent, link: ChildLink): Client {
  const { timezone, preferred_language } = parent.context
  const gateway = gatewayOptions(parent)
  return createClient({
    url: gateway.url,
    context: { timezone, preferred_language },
    async fetch(address, init) {
      const signal = either(init.signal!, link.closed)
      const response = await gateway.fetch(address, { ...init, signal })
      // A file in the input is uploaded first, and that reply does not mean that the child exists.
      if (response.ok && !address.startsWith(`${String(gateway.url)}/files`)) link.accepted()
      return response
    },
  })
}

/** Not `AbortSignal.any`, whose signals Node 20 may collect while a stream still depends on them. */
function either(first: AbortSignal, second: AbortSignal): AbortSignal {
  const controller = new AbortController()
  const { signal } = controller
  for (const one of [first, second]) {
    one.addEventListener('abort', () => controller.abort(one.reason), { signal })
  }
  return signal
}
