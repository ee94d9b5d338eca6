/** Makes bad messages out of good ones. No mutation adds an address, so none leads anywhere new. */
import { isObject } from '../../src/protocol/json.js'

export interface Mutant {
  /** What was done, for the report. */
  what: string
  /** One character for each byte, so that it may be invalid UTF-8. */
  text: string
}

export type Random = ReturnType<typeof seeded>

export function seeded(seed: string) {
  let state = [...seed].reduce((hash, one) => Math.imul(hash, 31) + one.charCodeAt(0), 0)
  function below(limit: number): number {
    state = (state + 0x9e3779b9) | 0
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad)
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97)
    return ((again ^ (again >>> 15)) >>> 0) % limit
  }
  return { below, pick: <Item>(items: readonly Item[]) => items[below(items.length)]! }
}

const nested = (levels: number, open = '[', close = ']') =>
  `${open.repeat(levels)}0${close.repeat(levels)}`
const many = (count: number, item: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => item(index)).join()
const key = (index: number) => `"k${index.toString(36)}"`

const ODD_KEYS = ['__proto__', 'constructor', 'toString', 'toJSON', 'then', 'length', '', '1000']
const ODD_VALUES = [
  ...['null', 'true', 'false', '0', '-0', '-1', '1.5', '2147483648', '9007199254740993', '1e999'],
  ...['""', '" "', '"0"', '"\\u0000"', '"\\ud800"', '"a\\r\\nb: c"', '"../.."', '"%"', '"("'],
  ...['[]', '[null]', '[[]]', '[1,"a",{}]', '{}', '{"__proto__":{"a":1}}', '{"$ref":"#"}'],
  ...['{"toString":1,"valueOf":1}', '{"length":4294967295}', `"${'x'.repeat(5000)}"`],
  ...ODD_KEYS.map((name) => `"${name}"`),
  ...[120, 127, 200, 4000, 100_000].map((levels) => nested(levels)),
  ...[120, 4000].map((levels) => nested(levels, '{"a":', '}')),
]
const ODD_BYTES = ['\0', '\xff', '\xc3', '\xef\xbb\xbf', '"', '\\', '\n', '\r', ',', '{', ']']

/** Each is given the text of the value that it replaces. Most stay just within a limit. */
const LARGE_VALUES: Record<string, (old: string) => string> = {
  '9 MB of nested arrays': () => nested(4_500_000),
  '9 MB of nested objects': () => nested(1_500_000, '{"a":', '}'),
  '9 MB of text': () => `"${'a'.repeat(9e6)}"`,
  '9 MB of spaces': () => `"${' '.repeat(9e6)}x"`,
  '9 MB of escapes': () => `"${'\\n\\u20ac'.repeat(1.1e6)}"`,
  '9 MB of markup': () => `"${'<at <think>{'.repeat(750_000)}"`,
  '9 MB of digits': () => '1'.repeat(9e6),
  '9 MB of line breaks': (old) => '\n'.repeat(9e6) + old,
  '12 MB of text': () => `"${'a'.repeat(12e6)}"`,
  '500,000 numbers': () => `[${many(500_000, () => '1')}]`,
  '4,000,000 numbers': () => `[${many(4e6, () => '1')}]`,
  '240,000 strings': () => `[${many(240_000, key)}]`,
  '900,000 strings': () => `[${many(900_000, key)}]`,
  '450,000 objects': () => `[${many(450_000, () => '{}')}]`,
  '490,000 arrays': () => `[${many(490_000, () => '[0.5,""]')}]`,
  '3,000,000 objects': () => `[${many(3e6, () => '{}')}]`,
  '95,000 keys': () => `{${many(95_000, (index) => `${key(index)}:{}`)}}`,
  '900,000 keys': () => `{${many(900_000, (index) => `${key(index)}:0`)}}`,
  '90,000 sparse objects': () => `[${many(90_000, () => '{"1000":0}')}]`,
  'objects of 100 new keys': () =>
    `[${many(950, (row) => `{${many(100, (column) => `${key(row * 100 + column)}:0`)}}`)}]`,
  '5 MB of its own items': (old) => {
    const items = old.startsWith('[') && old.length > 2 ? old.slice(1, -1) : old
    return `[${many(Math.ceil(5e6 / (items.length + 1)), () => items)}]`
  },
}

type Path = string[]

function pathsOf(value: unknown, path: Path = []): Path[] {
  const children = typeof value === 'object' && value ? Object.entries(value) : []
  return [path, ...children.flatMap(([name, child]) => pathsOf(child, [...path, name]))]
}

const at = (value: any, path: Path): unknown => path.reduce((one, name) => one[name], value)

/** The text of `value`, with other text at `path`, or with nothing there. */
function splice(value: unknown, [name, ...rest]: Path, text: string | undefined): typeof text {
  if (name === undefined) return text
  const parts = Object.entries(value as object).flatMap(([one, child]) => {
    const part = one === name ? splice(child, rest, text) : JSON.stringify(child)
    if (part === undefined) return []
    return Array.isArray(value) ? part : `${JSON.stringify(one)}:${part}`
  })
  return Array.isArray(value) ? `[${parts.join()}]` : `{${parts.join()}}`
}

function change(sample: unknown, path: Path, what: string, text: string | undefined): Mutant {
  return { what: `/${path.join('/')} ${what}`, text: splice(sample, path, text) ?? '' }
}

export function smallMutant(sample: unknown, { below, pick }: Random): Mutant {
  const paths = pathsOf(sample)
  const path = pick(paths)
  const old = JSON.stringify(at(sample, path))
  const kind = below(10)
  if (kind === 0) {
    const text = JSON.stringify(sample)
    const [place, byte] = [below(text.length), pick([...ODD_BYTES, undefined])]
    const rest = byte === undefined ? '' : byte + text.slice(place + below(2))
    const what = `${byte === undefined ? 'cut' : JSON.stringify(byte)} at byte ${place}`
    return { what, text: text.slice(0, place) + rest }
  }
  if (kind === 1) return change(sample, path, 'is removed', undefined)
  const odd = kind === 2 ? JSON.stringify(at(sample, pick(paths))) : pick(ODD_VALUES)
  const shown = odd.length > 40 ? `${odd.slice(0, 12)}… (${odd.length} bytes)` : odd
  if (kind < 6 && isObject(at(sample, path)) && old !== '{}') {
    const name = pick(ODD_KEYS)
    return change(
      sample,
      path,
      `gains "${name}": ${shown}`,
      `${old.slice(0, -1)},"${name}":${odd}}`,
    )
  }
  return change(sample, path, `is ${shown}`, odd)
}

/** Lists and objects are chosen more often than the rest, as they are what code loops over. */
export function largeMutant(sample: unknown, { below, pick }: Random): Mutant {
  const name = pick(Object.keys(LARGE_VALUES))
  const paths = pathsOf(sample)
  const isOpen = (path: Path) => typeof at(sample, path) === 'object'
  const path = pick(below(2) ? paths : paths.filter(isOpen))
  const old = JSON.stringify(at(sample, path))
  const large = LARGE_VALUES[name]!(old)
  if (!old.startsWith('{"') || below(3) === 0) return change(sample, path, `is ${name}`, large)
  const added = large.startsWith('{"k') ? large.slice(1, -1) : `"extra":${large}`
  return change(sample, path, `gains ${name}`, `${old.slice(0, -1)},${added}}`)
}

export const brackets = (): Mutant => ({ what: '9 MB of brackets', text: nested(4_500_000) })

/** Puts in what a sample could not know, such as `$ID`, and gives the bytes. */
export function fill(text: string, values: Record<string, unknown> = {}): Buffer {
  const filled = text.replace(/"#([A-Z]+)"|\$([A-Z]+)/g, (all, whole, inText) => {
    const value = values[whole ?? inText]
    if (value === undefined) return all
    return whole ? JSON.stringify(value) : String(value)
  })
  return Buffer.from(filled, 'latin1')
}
