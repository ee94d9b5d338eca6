import { z } from 'zod'
import type { ActionDefinition, Contract, InferTypes } from './contract.js'
import { check } from './issues.js'
import { describeDetails, isObject, pointer } from './json.js'
import type { ActionContract, JsonObject } from './messages.js'
import * as schemas from './schemas.js'
import { widen } from './zod-widening.js'

/** That of this package's own Zod. An older one's schemas may lose constraints as they convert. */
const OLDEST_ZOD_MINOR = 6

export interface ContractDefinition<Actions> {
  agent_id: string
  version: string
  description?: string
  /** Over HTTP an agent is resumable unless this is `false`. */
  resumable?: boolean
  actions: Actions
}

/**
 * Turns Zod schemas into a contract that travels as JSON Schema, and infers its types.
 * Inputs are closed, so a misspelt field is refused; outputs and events stay open, so an agent can
 * add a field. Throws if a name breaks the rules or JSON cannot carry a schema.
 */
export function defineContract<Actions extends Record<string, ActionDefinition>>(
  definition: ContractDefinition<Actions>,
): Contract<InferTypes<Actions>> {
  const actions = mapValues(definition.actions, (action, name) => toActionContract(name, action))
  const checked = check(schemas.contract, { ...definition, actions })
  if (checked.details) throw new TypeError(`${describeDetails('contract', checked.details)}.`)
  return Object.defineProperty(checked.value, '~definitions', { value: definition.actions })
}

function toActionContract(name: string, definition: ActionDefinition): ActionContract {
  const { input, output, events, ...rest } = definition
  const where = `contract/actions/${name}`
  return {
    ...rest,
    ...(input && { input: toObjectSchema(input, 'input', `${where}/input`) }),
    ...(output && { output: toJsonSchema(output, 'output', `${where}/output`) }),
    ...(events && {
      events: mapValues(events, (schema, event) =>
        toObjectSchema(schema, 'output', `${where}/events/${event}`),
      ),
    }),
  }
}

function toObjectSchema(schema: z.ZodType, io: 'input' | 'output', where: string): JsonObject {
  const json = toJsonSchema(schema, io, where)
  if (json.type === undefined || json.type === 'object') return json
  throw new TypeError(`${where} must describe an object. Wrap it: z.object({ value: … }).`)
}

/** Converts a schema by the rules of `defineContract`. `where` names it in errors. */
export function toJsonSchema(schema: z.ZodType, io: 'input' | 'output', where: string): JsonObject {
  if (!isObject(schema) || !('_zod' in schema)) {
    throw new TypeError(`${where} must be a Zod 4 schema, such as z.object({ … }).`)
  }
  const { major, minor } = schema._zod.version as { major: number; minor: number }
  if (major === 4 && minor < OLDEST_ZOD_MINOR) {
    throw new TypeError(
      `${where} was made with Zod 4.${minor}, and a contract needs 4.${OLDEST_ZOD_MINOR} or later. Run: npm install zod@^4.${OLDEST_ZOD_MINOR}`,
    )
  }
  const refuse = (path: (string | number)[], problem: string): never => {
    throw new TypeError(`${where}${fieldAt(path)} ${problem}`)
  }
  const intersections: [path: (string | number)[], json: JsonObject][] = []
  const { $schema, ...json } = z.toJSONSchema(schema, {
    io,
    unrepresentable({ zodSchema, path, message }) {
      const advice =
        zodSchema._zod.def.type === 'date' ? 'Use z.iso.datetime().' : 'Use a JSON type.'
      return refuse(path, `cannot travel as JSON (${message}). ${advice}`)
    },
    override({ zodSchema, jsonSchema, path }) {
      const { def } = zodSchema._zod
      if (def.type === 'file')
        refuse(path, 'cannot travel as JSON (a File). Use file() from paperclip-protocol.')
      if (def.type === 'intersection') intersections.push([path, jsonSchema])
      if (def.type === 'object' && !def.catchall) {
        // A `$ref` holds the fields and is closed already. Closing beside it would refuse them all.
        if (io === 'input' && !jsonSchema.$ref) jsonSchema.additionalProperties = false
        else delete jsonSchema.additionalProperties
      }
      widen(zodSchema, jsonSchema, io)
    },
  })
  // Zod merges the sides of an intersection where it can. Closed sides that it leaves apart would
  // refuse each other's fields, and so every input.
  for (const [path, { allOf = [] }] of io === 'input' ? intersections : []) {
    if (/"additionalProperties":false|"\$ref":/.test(JSON.stringify(allOf))) {
      refuse(
        path,
        'is an intersection that cannot be closed. Use a.extend(b.shape) or .catchall().',
      )
    }
  }
  return json
}

/** A place in a JSON Schema, without the word `properties` before each field's name. */
function fieldAt(path: (string | number)[]): string {
  return pointer(path).replace(/\/properties(\/[^/]*)/g, '$1')
}

function mapValues<From, To>(
  record: Record<string, From>,
  convert: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(
    Object.entries(record).map(([key, value]) => [key, convert(value, key)]),
  )
}
