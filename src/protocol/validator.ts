/** Enforces JSON Schema. Values are never coerced or changed. */
import { Ajv, type ErrorObject, type Options } from 'ajv'
import { Ajv2020 } from 'ajv/dist/2020.js'
import formats from 'ajv-formats'
import { MAX_DETAILS, oneOf, typeInWords } from './issues.js'
import { clip, isObject, pointer } from './json.js'
import { compareAsJson, declareProtoByPattern } from './keywords.js'
import type { Detail, JsonObject, JsonSchema } from './messages.js'
import { nearestHint } from './nearest.js'

/** Returns what is wrong with a value, or nothing if it fits. */
export type Validator = (value: unknown) => Detail[] | undefined

/** A bad value with more parts than this gets its first fault alone, not a list of all. */
const EXPLAIN_ALL_UP_TO = 2_000

/** Unicode mode refuses escapes such as `\_`, which Zod and Python both allow. */
export const regExp = Object.assign(
  (pattern: string, flags: string): RegExp => {
    try {
      return new RegExp(pattern, flags)
    } catch {
      return new RegExp(pattern)
    }
  },
  { code: 'regExp' },
)

const OPTIONS: Options = {
  strict: false,
  logger: false,
  ownProperties: true,
  verbose: true,
  validateSchema: false,
  meta: false,
  multipleOfPrecision: 9,
  code: { regExp },
}

const isDraft07 = (schema: JsonObject): boolean => String(schema.$schema).includes('draft-07')
const metaCheckers: { draft07?: Ajv; current?: Ajv } = {}

/** Each schema gets an Ajv of its own: ids cannot clash, and its memory goes when it does. */
function compile(schema: JsonObject, allErrors: boolean) {
  const ajv = new (isDraft07(schema) ? Ajv : Ajv2020)({ ...OPTIONS, allErrors })
  compareAsJson(ajv)
  // An address is whatever a browser takes for one, as in Zod: it need not be ASCII.
  formats.default(ajv).addFormat('uri', (text) => URL.canParse(text))
  // `$async` is Ajv's own keyword, and would make the validator return a promise.
  return ajv.compile({ ...declareProtoByPattern(schema), $async: undefined })
}

/** Throws if `schema` is not valid JSON Schema 2020-12, or draft-07 where `$schema` says so. */
export function compileSchema(schema: JsonSchema | undefined): Validator {
  if (schema === undefined || schema === true) return () => undefined
  if (schema === false) return () => [{ path: '', message: 'is not allowed' }]

  const checker = isDraft07(schema)
    ? (metaCheckers.draft07 ??= new Ajv({ logger: false }))
    : (metaCheckers.current ??= new Ajv2020({ logger: false }))
  if (!checker.validateSchema({ ...schema, $schema: undefined })) {
    throw new Error(checker.errorsText(checker.errors?.slice(0, 1), { dataVar: 'schema' }))
  }

  const quick = compile(schema, false)
  let thorough: typeof quick | undefined
  return (value) => {
    if (quick(value)) return undefined
    let validate = quick
    if (countParts(value, EXPLAIN_ALL_UP_TO) < EXPLAIN_ALL_UP_TO) {
      validate = thorough ??= compile(schema, true)
      validate(value)
    }
    const details = validate.errors!.slice(0, MAX_DETAILS).map(toDetail)
    validate.errors = quick.errors = null
    return details
  }
}

function countParts(value: unknown, limit: number): number {
  let parts = 1
  for (const item of Array.isArray(value) ? value : isObject(value) ? Object.values(value) : []) {
    if (parts >= limit) break
    parts += countParts(item, limit - parts)
  }
  return parts
}

function toDetail(error: ErrorObject): Detail {
  const { instancePath, keyword, params, message, schema, parentSchema } = error
  const path = clip(instancePath, 1000)
  switch (keyword) {
    case 'required':
      return { path: path + pointer([String(params.missingProperty)]), message: 'is required' }
    case 'additionalProperties':
    case 'unevaluatedProperties': {
      const key = clip(String(params.additionalProperty ?? params.unevaluatedProperty))
      const known = Object.keys((parentSchema?.properties as JsonObject | undefined) ?? {})
      return {
        path: path + pointer([key]),
        message: `is not a known field${nearestHint(key, known)}`,
      }
    }
    case 'type':
      return {
        path,
        message: `must be ${String(params.type).split(',').map(typeInWords).join(' or ')}`,
      }
    case 'enum':
      return { path, message: oneOf(schema as unknown[]) }
    case 'const':
      return { path, message: oneOf([schema]) }
    default:
      return { path, message: message ?? 'is not valid' }
  }
}
