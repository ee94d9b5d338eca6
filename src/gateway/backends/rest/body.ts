/** Writes a request's body in the form that its `Content-Type` names. */
import { isObject } from '../../../protocol/json.js'
import { Reported } from '../foreign/service.js'

const FORM = /^\s*application\/x-www-form-urlencoded\b/i
/** Such as `application/vnd.api+json`, or AWS's `application/x-amz-json-1.1`. */
const JSON_TYPE = /^[^;]*json/i

export function encodeBody(body: unknown, type: string): string {
  if (JSON_TYPE.test(type)) return JSON.stringify(body)
  if (!FORM.test(type)) {
    return typeof body === 'string' ? body : refuse('is not sent as JSON, so it must be a string')
  }
  const flat =
    'is sent as a form, so it must be an object of strings, numbers, booleans and lists of them'
  if (!isObject(body)) refuse(flat)
  const form = new URLSearchParams()
  for (const [name, value] of Object.entries(body)) {
    for (const item of value === null ? [] : [value].flat()) {
      if (typeof item === 'object') refuse(flat)
      form.append(name, `${item as string | number | boolean}`)
    }
  }
  return form.toString()
}

function refuse(problem: string): never {
  throw new Reported({ code: 'invalid_payload', error: `The request's body ${problem}.` })
}
