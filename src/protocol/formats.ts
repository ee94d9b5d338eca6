/** The values of `format`: those of ajv-formats, within the budget, and widened where Zod is. */
import type { Ajv, FormatDefinition } from 'ajv'
import ajvFormats from 'ajv-formats'
import { z } from 'zod'
import { spend } from './budget.js'
import { boundedPattern } from './pattern/index.js'

type Test = (text: string) => boolean

const stock = (name: Parameters<typeof ajvFormats.default.get>[0]) => ajvFormats.default.get(name)

function anyOf(...patterns: RegExp[]): Test {
  const bounded = patterns.map(boundedPattern)
  return (text) => bounded.some((pattern) => pattern.test(text))
}

/** The host of an address whose scheme may be one of the web's, past what a URL parser skips. */
const HOST = /^[\0- ]*[efhilpstw\t\n\r]+:[/\\\t\n\r]*([^/\\?#]*)/i

/** An address is whatever a browser takes for one, as in Zod: it need not be ASCII. */
function isAddress(text: string): boolean {
  const trimmed = text.trim()
  // Punycode takes quadratic time.
  spend(100 + (HOST.exec(trimmed)?.[1]?.length ?? 0) ** 2 / 4)
  try {
    // Not `URL.canParse`, which in Node 20 misreads Latin-1 text once it has been optimised.
    return Boolean(new URL(trimmed))
  } catch {
    spend(2_000)
    return false
  }
}

/** The stock test splits the whole text at each space, which for long text fills the heap. */
function dateTime(name: 'date-time' | 'iso-date-time'): FormatDefinition<string> {
  const { validate, compare } = stock(name) as FormatDefinition<string>
  return {
    compare,
    validate: (text) => text.split(/t|\s/i, 3).length === 2 && (validate as Test)(text),
  }
}

const REPLACED: Record<string, Test | FormatDefinition<string>> = {
  uri: isAddress,
  email: anyOf(z.regexes.email, stock('email') as RegExp),
  // ISO 8601 allows a fraction of a second and a sign, which Zod and Pydantic write.
  duration: anyOf(
    /^[-+]?P(?!$)((\d+Y)?(\d+M)?(\d+D)?(T(?=\d)(\d+H)?(\d+M)?(\d+([.,]\d+)?S)?)?|\d+W)$/,
  ),
  // Base64 may be wrapped in lines.
  byte: anyOf(/^(?:(?:[A-Za-z\d+/][\r\n]*){4})*(?:[A-Za-z\d+/]{2}[A-Za-z\d+/=]=)?[\r\n]*$/),
  regex(text) {
    spend(text.length * 50)
    return (stock('regex') as Test)(text)
  },
  'date-time': dateTime('date-time'),
  'iso-date-time': dateTime('iso-date-time'),
}

export function addFormats(ajv: Ajv): void {
  ajvFormats.default(ajv)
  for (const [name, format] of Object.entries(ajv.formats)) {
    if (format instanceof RegExp) REPLACED[name] ??= anyOf(format)
  }
  for (const [name, format] of Object.entries(REPLACED)) ajv.addFormat(name, format)
}
