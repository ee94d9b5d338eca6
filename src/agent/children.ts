/** Calls to other agents, through the gateway that holds the attempt. */
import { createBackoff } from '../client/backoff.js'
import { createClient } from '../client/create-client.js'
import { isPassing } from '../client/http/connection.js'
import type { Contract } from '../protocol/contract.js'
import { refusal } from '../protocol/failures.js'
import { GRACE_MS } from '../protocol/limits.js'
import type { JsonObject, ResultPayload } from '../protocol/messages.js'
import { newPaperclipId } from '../protocol/names.js'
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

export const agentIdOf = ({ agent }: ChildCall): string =>
  typeof agent === 'string' ? agent : agent.agent_id

const gatewayOf = ({ context }: Parent): string => String(context.gateway_url).replace(/\/+$/, '')

/** Every try carries one id, so a gateway that has the child already joins it. */
export async function callChild(parent: Parent, call: ChildCall): Promise<ResultPayload> {
  const { gateway_url, scope_token, timezone, preferred_language } = parent.context
  if (typeof gateway_url !== 'string' || typeof scope_token !== 'string') {
    const message = 'The request named no gateway to call through. Set its server.internal_url.'
    throw refusal('invalid_request', message)
  }
  const url = gatewayOf(parent)
  const client = createClient({
    url,
    context: { timezone, preferred_language },
    fetch(address, init) {
      if (parent.ended) throw refusal('cancelled', 'The parent run has ended.')
      const headers = new Headers(init.headers)
      headers.set('authorization', `Bearer ${String(parent.context.scope_token)}`)
      headers.set('traceparent', parent.traceparent)
      return fetch(gatewayOf(parent) + address.slice(url.length), { ...init, headers })
    },
  })

  const options = { ...call.options, paperclip_id: newPaperclipId() }
  // A client soon gives up on a gateway that it has never reached. This one is known to exist.
  const backoff = createBackoff(() => GRACE_MS)
  for (let tries = 1; ; tries++) {
    const child = client.start(agentIdOf(call), call.action, call.input, options)
    try {
      // This throws only if the journal cannot be read, and never for the child's own failure.
      for await (const event of child.events()) void event
      return child.result
    } catch (error) {
      if (!isPassing(error, 'network', 'gateway')) throw error
      if (tries === 1) {
        console.error('Run %s will try its call again: %s', parent.id, (error as Error).message)
      }
      await backoff.wait(error)
    }
  }
}
