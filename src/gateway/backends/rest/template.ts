/** A template is JSON in which a string such as `$.input.text` stands for what that path selects. */
import { JSONPathEnvironment, type JSONValue } from 'json-p3'
import { messageOf } from '../../../protocol/failures.js'
import { isObject } from '../../../protocol/json.js'
import { MAX_JSON_DEPTH } from '../../../protocol/limits.js'

/** Gives undefined where a path selects nothing. */
export type Template = (source: unknown) => unknown

const jsonPath = new JSONPathEnvironment({ maxRecursionDepth: 2 * MAX_JSON_DEPTH })
const PATH = /^\$($|[.[])/
const ESCAPED_PATH = /^\$\$+($|[.[])/

/** Throws if a path is malformed, with a message that reads on from the setting's name. */
export function compileTemplate(template: unknown): Template {
  if (Array.isArray(template)) {
    const items = template.map(compileTemplate)
    return (source) => items.map((item) => item(source) ?? null)
  }
  if (isObject(template)) {
    const fields = Object.entries(template).map(([key, as]) => [key, compileTemplate(as)] as const)
    return (source) =>
      Object.fromEntries(
        fields.map(([key, field]) => [key, field(source)]).filter(([, is]) => is !== undefined),
      ) as unknown
  }
  if (typeof template !== 'string') return () => template
  if (PATH.test(template)) return compilePath(template)
  const literal = ESCAPED_PATH.test(template) ? template.slice(1) : template
  return () => literal
}

function compilePath(path: string): Template {
  try {
    const query = jsonPath.compile(path)
    // The form of the path, not the number of matches, decides between a value and a list.
    return query.singularQuery()
      ? (source) => query.match(source as JSONValue)?.value
      : (source) => query.query(source as JSONValue).values()
  } catch (cause) {
    throw new Error(`holds "${path}", which is not JSONPath: ${messageOf(cause)}`, { cause })
  }
}
