/** A schema as a list of fields. What is nested opens on demand, so a recursive type is no harm. */
import { Disclosure } from '../parts.js'
import { flatten, nameOf, type OpenApi, type Schema, type Shape } from './openapi.js'

const LIMITS =
  'default format pattern minimum exclusiveMinimum maximum exclusiveMaximum multipleOf minLength maxLength minItems maxItems uniqueItems'

/** Text in which `this` is code. */
export function Prose({ text = '' }: { text?: string }) {
  return text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))
}

function typeOf(api: OpenApi, schema: Schema, depth = 0): string {
  if (depth > 3) return '…'
  const shape = flatten(api, schema)
  const inner = (one: Schema) => typeOf(api, one, depth + 1)
  const options = shape.oneOf ?? shape.anyOf
  if ('const' in shape) return JSON.stringify(shape.const)
  if (shape.enum) return shape.enum.map((one) => JSON.stringify(one)).join(' | ')
  if (options) return [...new Set(options.map(inner))].join(' | ')
  if (shape.prefixItems) return `[${shape.prefixItems.map(inner).join(', ')}]`
  if (shape.type === 'array' && shape.items) return `array of ${inner(shape.items)}`
  return [shape.type ?? 'any'].flat().join(' | ')
}

type Row = [name: string, schema: Schema, required?: boolean]

function rowsOf(api: OpenApi, shape: Shape): Row[] {
  const { properties = {}, required, additionalProperties: others, items, prefixItems = [] } = shape
  const options = (shape.oneOf ?? shape.anyOf ?? []).filter((one) => typeof one === 'object')
  const hasMore = (one: Shape) =>
    one.$ref || Object.keys(one).some((key) => !['type', 'const', 'enum'].includes(key))
  const label = (one: Shape, at: number) => {
    const tag = Object.values(flatten(api, one).properties ?? {}).find(
      (field) => typeof field === 'object' && 'const' in field,
    )
    return one.$ref ? nameOf(one.$ref) : tag ? typeOf(api, tag) : `option ${at + 1}`
  }
  return [
    ...Object.entries(properties).map(([key, one]): Row => [key, one, required?.includes(key)]),
    ...(typeof others === 'object' && Object.keys(others).length
      ? [['any key', others] as Row]
      : []),
    ...prefixItems.map((one, at): Row => [`item ${at + 1}`, one]),
    ...(typeof items === 'object' && hasMore(items) ? [['each item', items] as Row] : []),
    ...(options.some(hasMore) ? options.map((one, at): Row => [label(one, at), one]) : []),
  ]
}

export function Field({ api, row: [name, schema, required] }: { api: OpenApi; row: Row }) {
  const shape = flatten(api, schema)
  const limits = LIMITS.split(' ')
    .filter((key) => key in shape && Math.abs(Number(shape[key])) !== Number.MAX_SAFE_INTEGER)
    .map((key) => `${key} ${key === 'pattern' ? String(shape[key]) : JSON.stringify(shape[key])}`)
  const line = (
    <>
      {name && <code className="name">{name}</code>}{' '}
      <code className="muted">{typeOf(api, schema)}</code>{' '}
      {required && <span className="tag warn">required</span>} <small>{limits.join(' · ')}</small>
      {shape.description && (
        <span className="about">
          <Prose text={shape.description} />
        </span>
      )}
    </>
  )
  if (rowsOf(api, shape).length === 0) return <div className="leaf">{line}</div>
  return (
    <Disclosure summary={line}>
      <SchemaView api={api} schema={schema} />
    </Disclosure>
  )
}

export function SchemaView({ api, schema }: { api: OpenApi; schema: Schema }) {
  const rows = rowsOf(api, flatten(api, schema))
  if (rows.length === 0) rows.push(['', schema])
  return (
    <div className="shape">
      {rows.map((row, at) => (
        <Field key={at} api={api} row={row} />
      ))}
    </div>
  )
}
