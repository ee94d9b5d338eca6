/**
 * Keeps the manual's tables of settings true to the configuration's schema. A table follows a mark
 * such as `<!-- keys: store sqlite -->`. The schema gives its keys and defaults, and the page their
 * order, their meanings, and the words for a default that the gateway works out as it runs.
 */
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { format, resolveConfig } from 'prettier'
import { stringify } from 'yaml'
import type { z } from 'zod'
import { configJsonSchema } from './schemas.config.js'

type Schema = z.core.JSONSchema.BaseSchema
/** Each key's cell in the column of defaults, if the schema knows it. */
type Keys = Map<string, string | undefined>

const REFERENCE = fileURLToPath(new URL('../docs/reference', import.meta.url))
const TABLE = /^(<!-- keys: (.*) -->\n\n(?:\|.*\n){2})((?:\|.*\n)*)/gm
const AS_TYPED = { collectionStyle: 'flow', flowCollectionPadding: false } as const
const UNITS: [suffix: RegExp, size: number, name: string][] = [
  [/_ms$/, 86_400_000, 'd'],
  [/_ms$/, 3_600_000, 'h'],
  [/_bytes/, 2 ** 30, 'GiB'],
  [/_bytes/, 2 ** 20, 'MiB'],
]

const formsOf = (schema: Schema): Schema[] => [schema, ...(schema.anyOf ?? []).flatMap(formsOf)]
const objectsOf = (schema: Schema) => formsOf(schema).filter(({ properties }) => properties)

/** The schema of each entry, for a section such as `agents` whose keys are the user's own names. */
const entryOf = (section: Schema) =>
  formsOf(section)
    .map(({ additionalProperties }) => additionalProperties)
    .find((entry) => typeof entry === 'object')

function shown(key: string, value: unknown): string {
  if (value === '') return 'none'
  const code = `\`${stringify(value, AS_TYPED).trim()}\``
  const unit = UNITS.find(([suffix, size]) => suffix.test(key) && Number(value) >= size)
  return unit ? `${code} (${Number(value) / unit[1]} ${unit[2]})` : code
}

function keysOf({ properties = {}, required = [] }: Schema, prefix = ''): Keys {
  const entries = Object.entries(properties as Record<string, Schema>).flatMap(([key, schema]) => {
    const [inner] = objectsOf(schema)
    if (inner) return [...keysOf(inner, `${prefix}${key}.`)]
    const value = formsOf(schema).find((form) => 'default' in form)?.default
    const needed = !prefix && required.includes(key) ? 'required' : undefined
    return [[prefix + key, value === undefined ? needed : shown(key, value)] as const]
  })
  return new Map(entries)
}

/** One table for each section, and one more for each `type` that has keys of its own. */
function tablesOfSchema(): Map<string, Keys> {
  const tables = new Map<string, Keys>()
  for (const [name, section] of Object.entries(configJsonSchema().properties!)) {
    const variants = objectsOf(entryOf(section as Schema) ?? (section as Schema))
    const all = variants.map((variant) => keysOf(variant))
    const isShared = ([key]: [string, unknown]) => all.every((keys) => keys.has(key))
    if (all[0]) tables.set(name, new Map([...all[0]].filter(isShared)))
    if (variants.length < 2) continue
    for (const variant of variants) {
      const type = formsOf(variant.properties!.type as Schema).find((form) => form.const)!.const
      tables.set(`${name} ${type}`, new Map([...keysOf(variant)].filter((key) => !isShared(key))))
    }
  }
  return tables
}

/** The rows with the schema's defaults. Throws unless they name exactly its keys. */
export function withDefaults(table: string, rows: string, keys: Keys): string {
  const left = new Set(keys.keys())
  const written = rows.replace(/^\|(.*?)\|(.*?)\|/gm, (_row, names: string, cell: string) => {
    const [first] = [...names.matchAll(/`(.*?)`/g)].map(([, key]) => {
      if (!left.delete(key!)) throw new Error(`The table "${table}" has a row too many: ${key}.`)
      return keys.get(key!)
    })
    return `|${names}| ${first ?? cell} |`
  })
  if (left.size > 0)
    throw new Error(`The table "${table}" needs a row for ${[...left].join(', ')}.`)
  return written
}

/** The path and the text of each page that has such a table. */
export async function settingsPages(): Promise<[path: string, text: string][]> {
  const tables = tablesOfSchema()
  const pages: [string, string][] = []
  for (const file of readdirSync(REFERENCE, { recursive: true, encoding: 'utf8' })) {
    const filepath = join(REFERENCE, file)
    const page = file.endsWith('.md') ? readFileSync(filepath, 'utf8') : ''
    if (!page.match(TABLE)) continue
    const text = page.replace(TABLE, (_all, head: string, name: string, rows: string) => {
      const keys = tables.get(name)
      if (!keys) throw new Error(`${file} has an unknown or repeated table: "${name}".`)
      tables.delete(name)
      return head + withDefaults(name, rows, keys)
    })
    pages.push([filepath, await format(text, { ...(await resolveConfig(filepath)), filepath })])
  }
  if (tables.size > 0)
    throw new Error(`The manual needs a table for ${[...tables.keys()].join(', ')}.`)
  return pages
}
