/** What the contracts that the gateway writes for services have in common. */
import { isObject } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import { Reported } from './service.js'

export const CHAT = 'chat'

export const string = { type: 'string' }

/** Open, as outputs and events are. */
export const object = (properties: JsonObject, ...required: string[]) => ({
  type: 'object',
  properties,
  required,
})

/** The action for a tool or a skill. It depends on that name alone, so no other can change it. */
export function actionOf(foreign: string, kind: 'tool' | 'skill' = 'tool'): string {
  const words = foreign.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, '_')
  const name = words.replace(/\W/g, '_').toLowerCase()
  return (/^[a-z]/.test(name) ? name : `${kind}_${name}`).slice(0, 128)
}

/** The text in a string, or in a list of content parts. */
export function contentText(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : ''
  return content
    .flatMap((part) => (isObject(part) && typeof part.text === 'string' ? [part.text] : []))
    .join('\n\n')
}

/** Refuses an input for a fault in one field that the contract's schema cannot express. */
export const badInput = (field: string, message: string): Reported =>
  new Reported({
    code: 'invalid_payload',
    error: `input/${field} ${message}.`,
    details: [{ path: `/${field}`, message }],
  })
