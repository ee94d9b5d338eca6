/** Schemas for single values. `${NAME}` gives a string, so numbers and switches accept text too. */
import { z } from 'zod'
import { MAX_TIMEOUT_MS } from '../../protocol/limits.js'

/** The longest delay that a timer can take. */
export const MAX_TIMER_MS = 2 ** 31 - 1

const converted = <Schema extends z.ZodType>(
  convert: (value: unknown) => unknown,
  schema: Schema,
) => z.preprocess<unknown, Schema, z.input<Schema>>(convert, schema)

export const whole = (min: number, max = Number.MAX_SAFE_INTEGER) =>
  converted(
    (value) => (typeof value === 'string' && /^\s*\d+\s*$/.test(value) ? Number(value) : value),
    z.int().min(min).max(max),
  )

export const duration = whole(1, MAX_TIMEOUT_MS)

export const flag = converted(
  (value) =>
    typeof value === 'string' && /^(true|false)$/i.test(value) ? /^t/i.test(value) : value,
  z.boolean(),
)

/** A string that may be given as a number or a switch, such as a port in `env`. */
export const text = converted(
  (value) => (typeof value === 'number' || typeof value === 'boolean' ? String(value) : value),
  z.string().refine((value) => !value.includes('\0'), 'must not hold a NUL character'),
)

export const choice = <const Options extends readonly [string, ...string[]]>(options: Options) =>
  converted((value) => (typeof value === 'string' ? value.toLowerCase() : value), z.enum(options))

/** YAML reads an unquoted 1.0 as the number 1. */
export const protocolVersion = <const Options extends readonly [string, ...string[]]>(
  options: Options,
) => converted((value) => (typeof value === 'number' ? value.toFixed(1) : value), choice(options))

export const httpUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http:// or https:// address', abort: true })
  .refine((url) => !new URL(url).password, 'must not hold a password; put it in a header')

/** An address that may hold a password. It is normalized, as clients know a scheme in lower case only. */
export function serverUrl(protocol: RegExp, schemes: string) {
  const error = `must be ${schemes} address with a host (percent-encode any of % / ? # in a password)`
  return z
    .url({ protocol, hostname: /./, normalize: true, error, abort: true })
    .refine(canDecode, error)
}

function canDecode(url: string): boolean {
  try {
    return Boolean(decodeURIComponent(url))
  } catch {
    return false
  }
}

export const headers = z.record(
  z
    .string()
    .regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a valid header name')
    .refine(
      (name) =>
        !/^(content-(length|type)|transfer-encoding|connection|upgrade|expect|keep-alive)$/i.test(
          name,
        ),
      'is a header that the gateway sets itself',
    ),
  text
    .refine((value) => /^[\t -~\xa0-\xff]*$/.test(value), 'must be one line of Latin-1 text')
    .refine((value) => !value.includes('\xa0'), 'holds a no-break space. Use a plain space'),
)

/** A section that YAML leaves null when every key under it is commented out. */
export const section = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess<unknown, Schema, z.input<Schema> | undefined>((value) => value ?? {}, schema)
