/**
 * A server's message, made ready for the SDK. The SDK refuses a whole message for one slip, and
 * lists every fault of one that it refuses, which for a long list takes seconds and all the heap.
 */
import { isSpecType } from '@modelcontextprotocol/client'
import { isObject } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import type { Log } from '../../log.js'
import { Lost } from '../foreign/service.js'
import { hasMoreParts } from '../json-replies.js'
import { wrapForm } from './form.js'

/** The most parts that the SDK is given to find fault with. A tool's data and schemas do not count. */
const MAX_PARTS = 10_000

/** Changes the message in place. Throws a `Lost` if it has too many parts. */
export function prepare(message: unknown, log: Log): void {
  if (!isObject(message)) return refuseIfLarge(message)
  const { result, error } = message
  if (isObject(result)) refuseIfLarge({ ...message, result: prepareResult(result, log) })
  else if (isObject(error)) refuseIfLarge({ ...message, error: { ...error, data: null } })
  else {
    refuseIfLarge(message)
    wrapForm(message)
  }
}

/** Gives what is left for the SDK to find fault with. */
function prepareResult(result: JsonObject, log: Log): JsonObject {
  // Only 2026-07-28 has these fields, and only it allows output that is not an object.
  const isModern = 'resultType' in result || 'ttlMs' in result
  dropNulls(result, isModern ? 'structuredContent' : undefined)
  const rest: JsonObject = { ...result, structuredContent: null, _meta: null }
  const { tools, content, inputRequests } = result

  if (Array.isArray(tools) && tools.length <= MAX_PARTS) {
    const named = tools.filter(isObject).filter(({ name }) => typeof name === 'string')
    if (named.length < tools.length) log.warn('a tool that has no name is left out')
    result.tools = named.map((tool) => usableTool(tool, isModern))
    rest.tools = null
  }
  if (Array.isArray(content)) {
    for (const block of content) if (isObject(block)) dropNulls(block)
    const fits = (block: unknown): boolean =>
      isObject(block) &&
      !hasMoreParts({ ...block, _meta: null }, MAX_PARTS) &&
      isSpecType.ContentBlock(block)
    if (hasMoreParts(content, MAX_PARTS / 2) && content.every(fits)) rest.content = null
  }
  if (isObject(inputRequests)) Object.values(inputRequests).forEach(wrapForm)
  return rest
}

function refuseIfLarge(value: unknown): void {
  if (!hasMoreParts(value, MAX_PARTS)) return
  throw new Lost({ how: 'garbled', what: `sent a malformed message of over ${MAX_PARTS} parts` })
}

/** Some servers write null for a field that they mean to leave out. */
function dropNulls(object: JsonObject, except?: string): void {
  for (const key of Object.keys(object)) {
    if (object[key] === null && key !== except) delete object[key]
  }
}

/** Only the fields that the gateway reads, and only if they are well formed. */
function usableTool(tool: JsonObject, isModern: boolean): JsonObject {
  const { name, title, description, inputSchema, outputSchema, annotations, execution } = tool
  const usable: JsonObject = { name, inputSchema: objectSchema(inputSchema) }
  if (typeof title === 'string') usable.title = title
  if (typeof description === 'string') usable.description = description
  if (isObject(annotations))
    usable.annotations = { readOnlyHint: annotations.readOnlyHint === true }
  if (isObject(execution) && execution.taskSupport === 'required') {
    usable.execution = { taskSupport: 'required' }
  }
  if (!isObject(outputSchema)) return usable
  if (isModern) usable.outputSchema = withTextDialect(outputSchema)
  else if ((outputSchema.type ?? 'object') === 'object') {
    usable.outputSchema = objectSchema(outputSchema)
  }
  return usable
}

/** A tool's arguments are always an object, whether or not its schema says so. */
function objectSchema(given: unknown): JsonObject {
  const schema: JsonObject = { ...(isObject(given) && withTextDialect(given)), type: 'object' }
  const { properties, required } = schema
  if (!isObject(properties)) delete schema.properties
  if (!Array.isArray(required) || required.some((name) => typeof name !== 'string')) {
    delete schema.required
  }
  return schema
}

function withTextDialect(schema: JsonObject): JsonObject {
  const { $schema, ...rest } = schema
  return typeof $schema === 'string' ? schema : rest
}
