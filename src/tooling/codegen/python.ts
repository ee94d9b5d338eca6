import type { AgentContract } from '../../protocol/messages.js'
import type { Declaration, Field, Fields, Model, Type } from './model.js'
import { preamble } from './python-helpers.js'
import { annotated, either, fitsLiteral, hint, value, type Scope } from './python-hints.js'
import { attributesFor } from './python-names.js'
import { banner, indent, linesOf, quote, spell } from './text.js'

/** `gaps` has the place in the contract of each rule that the models do not check. */
export function writePython(contract: AgentContract, model: Model) {
  const scope: Scope = { defined: new Set(), recursive: new Set(), gaps: new Set(model.gaps) }
  const aliases = model.declarations.filter(({ root }) => !root)
  const types = new Map(aliases.map(({ name, type }) => [name, type]))
  const code = model.declarations.map((declaration) => {
    const text = declare(declaration, scope, types)
    scope.defined.add(declaration.name)
    return text
  })
  const gaps = [...scope.gaps].map(spell)
  const header = [
    banner(contract.agent_id),
    ...(gaps.length > 0 ? ['', 'The gateway checks these rules, and the models do not:'] : []),
    ...gaps.map((gap) => `- ${gap}`),
    '',
    'ruff: noqa: E501',
    'fmt: off',
  ]
  const top = header.map((line) => `# ${line}`.trimEnd()).join('\n')
  const body = [...preamble(code.join('\n')), ...code].join('\n\n\n')
  return { code: `${`${top}\n${body}`.trimEnd()}\n`, gaps }
}

type Types = Map<string, Type | Fields>

function declare({ name, type, description, root }: Declaration, scope: Scope, types: Types) {
  if (type.kind !== 'fields' && !root) {
    const meaning = hint(type, scope)
    const alias = (of: string) => `${name} = TypeAliasType(${quote(name)}, ${of})`
    if (!scope.recursive.has(name)) return alias(meaning)
    // mypy follows recursion only through a plain alias, and Pydantic only through a named one.
    return `${name}: TypeAlias = ${meaning}\nif not TYPE_CHECKING:\n    ${alias(name)}`
  }
  const [base, body] =
    type.kind === 'fields'
      ? [
          type.rest?.kind === 'never' ? '_Model, extra="forbid"' : '_Model',
          fields(type, scope, types),
        ]
      : [
          'RootModel[Any]',
          `model_config = ConfigDict(strict=True, allow_inf_nan=False)\nroot: ${hint(type, scope)}`,
        ]
  const sections = [docstring(description), body].filter(Boolean)
  return `class ${name}(${base}):\n${indent(sections.join('\n\n') || 'pass', '    ')}`
}

function fields({ fields, rest }: Fields, scope: Scope, types: Types): string {
  const attributes = attributesFor(fields.map(({ name }) => name))
  const lines = fields.map((field, index) => attribute(attributes[index]!, field, scope, types))
  if (rest && rest.kind !== 'any' && rest.kind !== 'never') {
    lines.push(`__pydantic_extra__: dict[str, ${hint(rest, scope)}] = Field(init=False)`)
  }
  return lines.join('\n')
}

function attribute(name: string, field: Field, scope: Scope, types: Types): string {
  let annotation = hint(field.type, scope)
  let fallback: string | undefined
  if (!field.required) {
    const usable = holds(field.type, field.default, types)
    fallback = usable ? value(field.default) : 'None'
    if (!usable && !holds(field.type, null, types)) {
      annotation = annotated(either([annotation, 'None']), '_NotNull')
    }
  }
  const settings = [
    ...(name === field.name ? [] : [`alias=${quote(field.name)}`]),
    ...(field.description ? [`description=${quote(whole(field.description))}`] : []),
  ]
  if (settings.length === 0) return `${name}: ${annotation}${fallback ? ` = ${fallback}` : ''}`
  if (fallback) settings.unshift(`default=${fallback}`)
  return `${name}: ${annotation} = Field(${settings.join(', ')})`
}

/** Whether a type checker takes `json` for the type. It errs toward no, but never for null. */
function holds(type: Type | Fields, json: unknown, types: Types, seen: string[] = []): boolean {
  switch (type.kind) {
    case 'any':
      return json !== undefined
    case 'named':
      return (
        types.has(type.name) &&
        !seen.includes(type.name) &&
        holds(types.get(type.name)!, json, types, [...seen, type.name])
      )
    case 'union':
      return type.members.some((member) => holds(member, json, types, seen))
    case 'literal':
      return (json === null || fitsLiteral(json)) && type.values.includes(json)
    case 'number':
      return type.integer ? Number.isSafeInteger(json) : typeof json === 'number'
    case 'array':
      return (
        type.prefix.length === 0 &&
        Array.isArray(json) &&
        json.every((item) => holds(type.rest, item, types))
      )
    case 'record':
      return JSON.stringify(json) === '{}'
    default:
      return typeof json === type.kind
  }
}

/** Pydantic cannot hold half a surrogate pair. */
const whole = (text: string) => text.replace(/\p{Cs}/gu, '\ufffd')

function docstring(text = ''): string {
  if (!text.trim()) return ''
  const lines = linesOf(whole(text)).map((line) => quote(line.trimEnd()).slice(1, -1))
  return `"""${lines.join('\n')}${lines.length > 1 ? '\n' : ''}"""`
}
