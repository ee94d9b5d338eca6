import { messageOf } from '../../protocol/failures.js'

export type Layer =
  | 'node'
  | 'configuration'
  | 'auth'
  | 'store'
  | 'space'
  | 'uploads'
  | 'port'
  | 'gateway'
  | 'mqtt'
  | 'teams'
  | 'bridges'
  | 'reachability'
  | 'contract'
  | 'response_time'
  | 'back_end'

/** What the doctor found at one layer. Only `failed` is a finding. */
export interface Check {
  agent_id?: string
  layer: Layer
  status: 'ok' | 'warning' | 'failed'
  message: string
  fix?: string
  /** The last lines that an agent's process wrote. */
  output?: string[]
}

export const ok = (layer: Layer, message: string): Check => ({ layer, status: 'ok', message })

export function warning(layer: Layer, message: string, fix: string): Check {
  return { layer, status: 'warning', message, fix }
}

export function failed(layer: Layer, message: string, fix: string): Check {
  return { layer, status: 'failed', message, fix }
}

/** The gateway words a fault as its cause and then, in a last sentence, the next step. */
export function inGatewaysWords(fault: unknown, otherwise: string): [message: string, fix: string] {
  const text = messageOf(fault)
  const [, message, fix] = /^(.*\.) ([A-Z].*)$/.exec(text) ?? []
  return [message ?? text, fix ?? otherwise]
}
