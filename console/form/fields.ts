/** Turns a JSON Schema into fields, and what was typed in them into a value. The gateway judges it. */

interface Schema {
  $ref?: string
  type?: string | string[]
  description?: string
  default?: unknown
  const?: unknown
  enum?: unknown[]
  maxLength?: number
  format?: string
  pattern?: string
  properties?: Record<string, unknown>
  required?: string[]
  items?: unknown
}

export interface Field {
  /** Unique in its form, and the name of its control. */
  id: string
  name: string
  required: boolean
  kind: 'group' | 'choice' | 'line' | 'text' | 'number' | 'json' | 'file' | 'files'
  type: string
  description?: string
  fallback?: unknown
  choices: unknown[]
  /** The media types that a file may have. */
  accept?: string
  fields: Field[]
}

/** Deeper objects are typed as JSON, which also ends a schema that refers to itself. */
const MAX_DEPTH = 3

function resolve(source: unknown, root: unknown): Schema {
  const schema = (typeof source === 'object' && source) as Schema
  const target = schema.$ref?.startsWith('#')
    ? schema.$ref
        .split('/')
        .slice(1)
        .reduce((node, key) => (node as Record<string, unknown> | undefined)?.[key], root)
    : undefined
  return { ...(target as Schema), ...schema }
}

const isFile = ({ properties = {} }: Schema) => 'file_id' in properties && 'sha256' in properties

function typesOf({ properties }: Schema): string | undefined {
  return (properties?.type as Record<string, string[] | undefined>)?.['x-paperclip-types']?.join(
    ', ',
  )
}

export function fieldOf(root: unknown, rootName: string): Field {
  function build(source: unknown, name: string, required: boolean, path: number[]): Field {
    const schema = resolve(source ?? {}, root)
    const { type, description, properties = {} } = schema
    const id = ['field', ...path].join('-')
    const item = type === 'array' ? resolve(schema.items ?? {}, root) : schema
    if (isFile(item)) {
      const kind = item === schema ? 'file' : 'files'
      const accept = typesOf(item)
      return {
        id,
        name,
        required,
        kind,
        type: accept ?? kind,
        description,
        accept,
        choices: [],
        fields: [],
      }
    }
    const choices =
      schema.enum ?? ('const' in schema ? [schema.const] : type === 'boolean' ? [true, false] : [])
    const fields = Object.entries(path.length < MAX_DEPTH ? properties : {}).map(
      ([key, inner], at) => build(inner, key, !!schema.required?.includes(key), [...path, at]),
    )
    const short = schema.format ?? schema.pattern ?? (schema.maxLength ?? Infinity) <= 200
    let kind: Field['kind'] = 'json'
    if (choices.length > 0) kind = 'choice'
    else if (fields.length > 0) kind = 'group'
    else if (type === 'string') kind = short ? 'line' : 'text'
    else if (type === 'number' || type === 'integer') kind = 'number'
    const named = schema.format ?? [type ?? []].flat().join(' or ')
    return {
      id,
      name,
      required,
      kind,
      type: named,
      description,
      fallback: schema.default,
      choices,
      fields,
    }
  }
  return build(root, rootName, true, [])
}

/** A picker with nothing chosen gives a file with no name. */
const entered = (field: Field, form: FormData) =>
  form.getAll(field.id).filter((value) => (typeof value === 'string' ? value : value.name))

export const isBlank = (field: Field, form: FormData): boolean =>
  entered(field, form).length === 0 && field.fields.every((inner) => isBlank(inner, form))

/** An optional field that is left blank is left out. Throws if text cannot be read as its type. */
export function readField(field: Field, form: FormData): unknown {
  const { kind, name, required } = field
  if (!required && isBlank(field, form)) return undefined
  if (kind === 'group') {
    return Object.fromEntries(field.fields.map((inner) => [inner.name, readField(inner, form)]))
  }
  if (kind === 'files') return entered(field, form)
  if (kind === 'file') {
    if (isBlank(field, form)) throw new Error(`${name} is required. Choose a file.`)
    return form.get(field.id)
  }
  const text = form.get(field.id) as string
  if (kind === 'line' || kind === 'text') return text
  if (!text.trim()) throw new Error(`${name} is required.`)
  if (kind === 'choice') return field.choices[Number(text)]
  if (kind === 'number') {
    if (Number.isFinite(Number(text))) return Number(text)
    throw new Error(`${name} must be a number, such as 12 or 0.5.`)
  }
  try {
    return JSON.parse(text)
  } catch (cause) {
    throw new Error(`${name} is not JSON: ${(cause as Error).message}`, { cause })
  }
}
