import { declaresFiles } from '../../protocol/file-reference.js'
import { isObject } from '../../protocol/json.js'
import type { ActionContract, AgentContract } from '../../protocol/messages.js'
import { ANY, union, type Fields, type Model, type Of, type Type } from './model.js'
import { banner, indent, linesOf, quote, spell } from './text.js'

const WITH_BLOBS = `/** A caller may pass a File or Blob for each file. */
type WithBlobs<Value> = Value extends { file_id: string; sha256: string }
  ? Value | Blob
  : Value extends object
    ? { [Key in keyof Value]: WithBlobs<Value[Key]> }
    : Value`

const takesFiles = ({ input }: ActionContract) => declaresFiles(input)

export function writeTypeScript(contract: AgentContract, model: Model): string {
  const actions = [...model.actions].map(([action, { input, output, events }]) => {
    const payloads = events.map(([event, name]) => `${event}: ${name}`)
    const eventTypes = payloads.length > 0 ? block(payloads) : 'Record<never, never>'
    const rest = [`output: ${output}`, `events: ${eventTypes}`]
    const plain = block([`input: ${input}`, ...rest])
    const types = takesFiles(contract.actions[action]!)
      ? block([`input: WithBlobs<${input}>`, ...rest, `handler: ${plain}`])
      : plain
    return `${comment(contract.actions[action]!.description)}${action}: ${types}`
  })
  const sections = [
    [
      `// ${banner(contract.agent_id)}`,
      '// The types hold fields, kinds and listed values. Every other rule, such as a bound, a length,',
      '// a pattern, a format, "not" or "if", is checked at run time, by the gateway and createAgent.',
      'import type { Contract } from "paperclip-protocol"',
    ].join('\n'),
    ...model.declarations.map(({ name, type, description }) => {
      const body = type.kind === 'fields' ? object(type) : write(type)
      return `${comment(description)}export type ${name} = ${body}`
    }),
    ...(Object.values(contract.actions).some(takesFiles) ? [WITH_BLOBS] : []),
    `export type Actions = ${actions.length > 0 ? block(actions) : 'Record<never, never>'}`,
    `${comment(contract.description)}export const contract: Contract<Actions> = ${value(contract)}`,
  ]
  return `${sections.join('\n\n')}\n`
}

function write(type: Type): string {
  return alternatives(type).join(' | ')
}

function alternatives(type: Type): string[] {
  switch (type.kind) {
    case 'any':
      return ['unknown']
    case 'named':
      return [type.name]
    case 'literal':
      return type.values.map(literal)
    case 'union':
      return [...new Set(type.members.flatMap(alternatives))]
    case 'array':
      return [array(type)]
    case 'record':
      // Not Record<…>, through which a type cannot refer to itself.
      return [`{ [key: string]: ${write(type.values)} }`]
    default:
      return [type.kind]
  }
}

const tight = (type: Type) => (alternatives(type).length > 1 ? `(${write(type)})` : write(type))

function array({ prefix, rest, size }: Of<'array'>): string {
  if (prefix.length === 0) return `${tight(rest)}[]`
  const items = prefix.map((item, index) => (index < size.min ? write(item) : `${tight(item)}?`))
  if (rest.kind !== 'never') items.push(`...${tight(rest)}[]`)
  return `[${items.join(', ')}]`
}

/** An object that is silent about other fields is written closed, so that a misspelt one fails. */
function object({ fields, rest }: Fields): string {
  if (fields.length === 0) return `{ [key: string]: ${write(rest ?? ANY)} }`
  const lines = fields.map(
    ({ name, type, required, description }) =>
      `${comment(description)}${key(name)}${required ? '' : '?'}: ${write(type)}`,
  )
  if (rest && rest.kind !== 'never') {
    // An index signature covers the named fields too.
    const any = union([rest, ...fields.map(({ type }) => type)])
    const absent = any.kind !== 'any' && fields.some(({ required }) => !required)
    lines.push(`[key: string]: ${write(any)}${absent ? ' | undefined' : ''}`)
  }
  return block(lines)
}

function literal(json: unknown): string {
  if (Array.isArray(json)) return `[${json.map(literal).join(', ')}]`
  if (!isObject(json)) return value(json)
  const fields = Object.entries(json).map(([name, item]) => `${key(name)}: ${literal(item)}`)
  return `{ ${fields.join('; ') || '[key: string]: never'} }`
}

function value(json: unknown): string {
  if (typeof json === 'string') return quote(json)
  if (typeof json !== 'object' || json === null) return String(json)
  const isList = Array.isArray(json)
  const items = Object.entries(json)
    .filter(([, item]) => item !== undefined)
    .map(([name, item]) => {
      // Unless it is computed, this key sets the prototype.
      const label = name === '__proto__' ? '["__proto__"]' : key(name)
      return isList ? value(item) : `${label}: ${value(item)}`
    })
  const short = isList ? `[${items.join(', ')}]` : items.length ? `{ ${items.join(', ')} }` : '{}'
  if (short.length <= 72 && !short.includes('\n')) return short
  const long = indent(items.map((item) => `${item},`).join('\n'), '  ')
  return isList ? `[\n${long}\n]` : `{\n${long}\n}`
}

const key = (name: string) => (/^[A-Za-z_$][\w$]*$/.test(name) ? name : quote(name))

const block = (lines: string[]) => `{\n${indent(lines.join('\n'), '  ')}\n}`

/** A bare `@` could begin a directive to the compiler. */
function comment(text = ''): string {
  if (!text.trim()) return ''
  const lines = linesOf(text).map((line) =>
    spell(line).replaceAll('*/', '*\\/').replace(/\B@/g, '\\@'),
  )
  if (lines.length === 1) return `/** ${lines[0]} */\n`
  return `/**\n${lines.map((line) => ` * ${line}`.trimEnd()).join('\n')}\n */\n`
}
