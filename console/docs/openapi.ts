/** The parts of /openapi.json that this page reads. */
import type { AgentContract } from 'paperclip-protocol'
import { beside, getJson } from '../gateway.js'

export interface Shape {
  $ref?: string
  type?: string | string[]
  description?: string
  properties?: Record<string, Schema>
  required?: string[]
  additionalProperties?: Schema
  items?: Schema
  prefixItems?: Schema[]
  allOf?: Schema[]
  anyOf?: Schema[]
  oneOf?: Schema[]
  enum?: unknown[]
  [keyword: string]: unknown
}
export type Schema = Shape | boolean

type Content = Record<string, { schema: Schema }>

export interface Operation {
  operationId: string
  tags: string[]
  summary: string
  description?: string
  security?: unknown[]
  parameters: {
    name: string
    in: string
    description?: string
    required?: boolean
    schema: Shape
  }[]
  requestBody?: { content: Content }
  responses: Record<string, { description: string; content?: Content }>
}

export interface OpenApi {
  security: unknown[]
  tags: { name: string }[]
  paths: Record<string, Record<string, Operation>>
  components: { schemas: Record<string, Shape> }
  'x-paperclip-agents': AgentContract[]
}

export const getOpenApi = () => getJson<OpenApi>(beside('openapi.json'))

export const nameOf = ($ref: string): string => $ref.split('/').at(-1)!

/** The schema with what it refers to, and its `allOf`, folded in. */
export function flatten(api: OpenApi, schema: Schema, seen: string[] = []): Shape {
  if (typeof schema === 'boolean') return schema ? {} : { type: 'never' }
  const { $ref, allOf = [], ...own } = schema
  const target = $ref && !seen.includes($ref) ? [api.components.schemas[nameOf($ref)]!] : []
  const parts = [...target, ...allOf].map((one) => flatten(api, one, $ref ? [...seen, $ref] : seen))
  return [...parts, own].reduce((all: Shape, part: Shape) => {
    const properties = new Map(Object.entries(all.properties ?? {}))
    for (const [key, one] of Object.entries(part.properties ?? {})) {
      properties.set(key, properties.has(key) ? { allOf: [properties.get(key)!, one] } : one)
    }
    const required = [...(all.required ?? []), ...(part.required ?? [])]
    return { ...all, ...part, properties: Object.fromEntries(properties), required }
  }, {})
}
