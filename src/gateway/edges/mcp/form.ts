/** A question as an elicitation form, which holds only flat fields of simple types. */
import {
  isSpecType,
  type ClientCapabilities,
  type ElicitRequestFormParams,
} from '@modelcontextprotocol/server'
import { isObject, own } from '../../../protocol/json.js'
import type { JsonObject, Question } from '../../../protocol/messages.js'
import { withoutNull } from '../../nullable-schema.js'
import { parseJson } from '../caller-message.js'

interface Form {
  params: ElicitRequestFormParams
  /** The answer that a filled form gives. */
  read(content: JsonObject): unknown
}

/** An empty `elicitation` means forms. */
export function showsForms({ elicitation }: ClientCapabilities = {}): boolean {
  return elicitation !== undefined && (elicitation.form !== undefined || !elicitation.url)
}

export function formOf({ question: message, schema = true }: Question): Form {
  const form = (properties: unknown, required: unknown, read: Form['read']): Form | undefined => {
    const requestedSchema = { type: 'object', properties, required }
    const params = { mode: 'form', message, requestedSchema }
    if (!isSpecType.ElicitRequestFormParams(params)) return undefined
    return { params, read }
  }
  /** A form has no null, so a nullable field is optional, and null if it is required and left empty. */
  const fieldsForm = ({ properties, required }: JsonObject, read: Form['read']) => {
    if (!isObject(properties)) return undefined
    const names = Array.isArray(required) ? (required as string[]) : undefined
    const isNullable = (name: string) => withoutNull(own(properties, name)) !== undefined
    const fields = Object.entries(properties).map(([name, one]) => [name, withoutNull(one) ?? one])
    const nulls = Object.fromEntries(names?.filter(isNullable).map((name) => [name, null]) ?? [])
    const needed = names?.filter((name) => !isNullable(name))
    return form(Object.fromEntries(fields), needed, (content) => read({ ...nulls, ...content }))
  }
  const { $schema, ...field } = isObject(schema) ? schema : {}
  if (Object.keys(field).length === 0) field.type = 'string'
  const asJson = { type: 'string', description: `JSON that fits ${JSON.stringify(field)}` }
  return (
    (field.type === 'object'
      ? fieldsForm(field, (content) => content)
      : fieldsForm(
          { properties: { answer: field }, required: ['answer'] },
          ({ answer }) => answer,
        )) ??
    form({ answer: asJson }, ['answer'], ({ answer }) =>
      parseJson(Buffer.from(typeof answer === 'string' ? answer : '')),
    )!
  )
}
