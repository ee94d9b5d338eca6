/** Carries what was typed from a form to its JSON view and back. Throws rather than lose any of it. */
import { isBlank, readField, type Field } from './fields.js'

const isPicker = ({ kind }: Field) => kind === 'file' || kind === 'files'

/** The form need not be finished, so a blank field is left out, even if it is required. */
export function formToJson(root: Field, form: HTMLFormElement): string {
  const data = new FormData(form)
  function read(field: Field): unknown {
    if (isBlank(field, data)) return undefined
    if (isPicker(field))
      throw new Error(`JSON cannot hold the file in ${field.name}. Use the form.`)
    if (field.kind !== 'group') return readField(field, data)
    return Object.fromEntries(field.fields.map((inner) => [inner.name, read(inner)]))
  }
  return JSON.stringify(read(root) ?? {}, null, 2)
}

export function jsonToForm(json: string, root: Field, form: HTMLFormElement): void {
  let value: unknown
  try {
    value = json.trim() ? JSON.parse(json) : undefined
  } catch (cause) {
    throw new Error(`${root.name} is not JSON: ${(cause as Error).message}`, { cause })
  }
  for (const [id, text] of textsOf(root, value))
    (form.elements.namedItem(id) as HTMLInputElement).value = text
}

function misfit(what: string): never {
  throw new Error(`The form cannot hold ${what}. Change that, or send it as JSON.`)
}

/** What each control is to hold, by its name. */
function textsOf(field: Field, value: unknown): [id: string, text: string][] {
  if (field.kind !== 'group') {
    const text = value === undefined ? '' : textOf(field, value)
    return [[field.id, text ?? misfit(`this value of ${field.name}`)]]
  }
  const isObject = typeof value === 'object' && value !== null && !Array.isArray(value)
  if (value !== undefined && !isObject) misfit(`this value of ${field.name}`)
  const given = new Map(Object.entries(value ?? {}))
  for (const key of given.keys())
    if (!field.fields.some(({ name }) => name === key)) misfit(`the field "${key}"`)
  return field.fields.flatMap((inner) => textsOf(inner, given.get(inner.name)))
}

/** Gives nothing if the control would not give the same value back. */
function textOf({ kind, choices, required }: Field, value: unknown): string | undefined {
  if (kind === 'json') return JSON.stringify(value, null, 2)
  if (kind === 'number' && typeof value === 'number') return String(value)
  if (kind === 'choice') {
    const at = choices.findIndex((choice) => JSON.stringify(choice) === JSON.stringify(value))
    return at < 0 ? undefined : String(at)
  }
  if (typeof value !== 'string' || (value === '' && !required)) return undefined
  return kind === 'text' || (kind === 'line' && !/[\r\n]/.test(value)) ? value : undefined
}
