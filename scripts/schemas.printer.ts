/** Prints Zod schemas as TypeScript declarations. It knows only the kinds that the wire uses. */
import { z } from 'zod'

type Schema = z.core.$ZodType

export interface Declaration {
  /** The name, with any type parameters or `extends`. */
  head: string
  /** Wherever this schema is used, the type's name is printed. */
  schema: Schema
  /** What to print, where the type says more than the schema can. */
  as?: Schema
  comment?: string
}

const written = new Map<Schema, string>()

/** Stands for a type that has no schema of its own, such as a type parameter. */
export function typeText(text: string): z.ZodType {
  const schema = z.unknown()
  written.set(schema, text)
  return schema
}

const quoted = (values: Iterable<unknown>) => [...values].map((one) => JSON.stringify(one))
const comment = (text?: string) => (text ? `/** ${text} */\n` : '')

function commentOf(schema: Schema): string {
  const described = schema instanceof z.ZodNonOptional ? schema.unwrap() : schema
  return comment(z.globalRegistry.get(described)?.description)
}

export function printDeclarations(declarations: Declaration[]): string {
  const names = new Map(declarations.map(({ head, schema }) => [schema, /^\w+/.exec(head)![0]]))
  const refer = (schema: Schema): string => names.get(schema) ?? spellOut(schema)

  const fieldsOf = ({ shape }: z.ZodObject): string[] =>
    Object.entries<Schema>(shape).map(([key, field]) => {
      const mark = field instanceof z.ZodOptional ? '?' : ''
      return `${commentOf(field)}${key}${mark}: ${refer(field)}`
    })

  function spellOut(schema: Schema): string {
    if (written.has(schema)) return written.get(schema)!
    if (schema instanceof z.ZodString) return 'string'
    if (schema instanceof z.ZodNumber) return 'number'
    if (schema instanceof z.ZodBoolean) return 'boolean'
    if (schema instanceof z.ZodNull) return 'null'
    if (schema instanceof z.ZodUnknown) return 'unknown'
    if (schema instanceof z.ZodLiteral) return quoted(schema.values).join(' | ')
    if (schema instanceof z.ZodEnum) return quoted(schema.options).join(' | ')
    if (schema instanceof z.ZodUnion) return schema.options.map(refer).join(' | ')
    if (schema instanceof z.ZodNullable) return `${refer(schema.unwrap())} | null`
    if (schema instanceof z.ZodArray) return `(${refer(schema.element)})[]`
    if (schema instanceof z.ZodRecord) return `Record<string, ${refer(schema.valueType)}>`
    if (schema instanceof z.ZodPipe) return refer(schema.out)
    if (schema instanceof z.ZodOptional || schema instanceof z.ZodNonOptional) {
      return refer(schema.unwrap())
    }
    if (schema instanceof z.ZodObject) {
      const fields = fieldsOf(schema)
      const separator = fields.some((field) => field.includes('/**')) ? '\n' : '; '
      return fields.length > 0 ? `{ ${fields.join(separator)} }` : 'Record<string, never>'
    }
    throw new Error(`No type can be printed for a ${schema.constructor.name}. Add it to spellOut.`)
  }

  return declarations
    .map(({ head, schema, as = schema, comment: text }) =>
      as instanceof z.ZodObject
        ? `${comment(text)}export interface ${head} {\n${fieldsOf(as).join('\n')}\n}`
        : `${comment(text)}export type ${head} = ${spellOut(as)}`,
    )
    .join('\n\n')
}
