/** A template is JSON in which a string such as `$.input.text` stands for what that path selects. */
import { JSONPathEnvironment, type JSONValue } from 'json-p3'
import { messageOf } from '../../../protocol/failures.js'
import { clip, isObject } from '../../../protocol/json.js'
import { MAX_JSON_DEPTH } from '../../../protocol/limits.js'
import { Reported } from '../foreign/service.js'

/** Gives undefined where a path selects nothing. Throws if the source is too wide or deep to search. */
export type Template = (source: unknown) => unknown

const jsonPath = new JSONPathEnvironment({ maxRecursionDepth: 2 * MAX_JSON_DEPTH })
/** The library makes an object for every item of a list at once, however lazily it is asked. */
const MAX_ITEMS = 200_000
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
      : (source) => {
          if (isTooWide(source))
            throw new RangeError(`"${path}" cannot search a list of over ${MAX_ITEMS} items`)
          return Array.from(query.lazyQuery(source as JSONValue), ({ value }) => value)
        }
  } catch (cause) {
    throw new Error(`holds "${path}", which is not JSONPath: ${messageOf(cause)}`, { cause })
  }
}

function isTooWide(value: unknown): boolean {
  const items: unknown[] = Array.isArray(value)
    ? value
    : isObject(value)
      ? Object.values(value)
      : []
  return items.length > MAX_ITEMS || items.some(isTooWide)
}

/** A template whose error is the run's failure, under this code. */
export const failingAs =
  (code: string, what: string, template: Template): Template =>
  (source) => {
    try {
      return template(source)
    } catch (error) {
      throw new Reported({ code, error: `${what} cannot be mapped: ${clip(messageOf(error))}.` })
    }
  }
