/** A server's form as a question's schema, and the answer as the filled form. */
import type { ElicitResult } from '@modelcontextprotocol/client'
import { isObject } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import { withoutNull } from '../../nullable-schema.js'
import { enforceable } from './catalogue.js'

const WRAPPED = 'paperclip/form'

/**
 * The SDK refuses a form with any field outside the specification's few kinds, such as the optional
 * ones of the Python SDK. A question may have any schema, so the form passes the SDK inside an
 * empty one.
 */
export function wrapForm(request: unknown): void {
  if (!isObject(request) || request.method !== 'elicitation/create') return
  const { params } = request
  if (!isObject(params) || !isObject(params.requestedSchema)) return
  params.requestedSchema = { type: 'object', properties: {}, [WRAPPED]: params.requestedSchema }
}

/** Throws if the form is not valid JSON Schema. */
export function schemaOfForm(wrapper: JsonObject): JsonObject {
  const form = isObject(wrapper[WRAPPED]) ? wrapper[WRAPPED] : wrapper
  const required = new Set<unknown>(Array.isArray(form.required) ? form.required : [])
  // A null is sent as a field left out, which a required one cannot be.
  const fields = Object.entries(isObject(form.properties) ? form.properties : {}).map(
    ([name, field]) => [name, (required.has(name) && withoutNull(field)) || field] as const,
  )
  return enforceable({
    ...form,
    type: 'object',
    properties: Object.fromEntries(fields),
    required: form.required ?? undefined,
    additionalProperties: false,
  })
}

export function filledForm(answer: unknown): ElicitResult {
  const filled = Object.entries(answer as JsonObject).filter(([, value]) => value !== null)
  return { action: 'accept', content: Object.fromEntries(filled) as ElicitResult['content'] }
}
