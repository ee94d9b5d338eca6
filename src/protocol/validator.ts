/** Enforces JSON Schema. Values are never coerced or changed, and every check is bounded. */
import { Ajv, type ErrorObject, type Options } from 'ajv'
import { Ajv2020 } from 'ajv/dist/2020.js'
import { sizeOf, withBudget } from './budget.js'
import { messageOf } from './failures.js'
import { TYPES_KEYWORD } from './files.js'
import { addFormats } from './formats.js'
import { MAX_DETAILS, oneOf, typeInWords } from './issues.js'
import { clip, isObject, pointer } from './json.js'
import { allowRoundingInMultiples, compareAsJson, declareProtoByPattern } from './keywords.js'
import type { Detail, JsonObject, JsonSchema } from './messages.js'
import { addMetering } from './metering.js'
import { nearestHint } from './nearest.js'
import { boundedPattern, type Pattern } from './pattern/index.js'

/** Returns what is wrong with a value, or nothing if it fits. It never throws. */
export type Validator = (value: unknown) => Detail[] | undefined

/** A bad value with more parts or characters than this gets its first fault alone, not all. */
const EXPLAIN_ALL_UP_TO = 2_000
const EXPLAIN_ALL_SIZE = 1_000_000

/** What a schema that arrives during a run may hold, as it is compiled while others wait. */
const MAX_RUNTIME_PARTS = 2_000
const MAX_RUNTIME_SIZE = 500_000

const UNCHECKED = 'could not be checked: '

/** Unicode mode refuses escapes such as `\_`, which Zod and Python both allow. */
export function regExp(pattern: string, flags: string): Pattern {
  try {
    return boundedPattern(new RegExp(pattern, flags))
  } catch {
    return boundedPattern(new RegExp(pattern))
  }
}

const OPTIONS: Options = {
  strict: false,
  logger: false,
  ownProperties: true,
  verbose: true,
  validateSchema: false,
  meta: false,
  // A copy of a definition at each reference would make compiling quadratic.
  inlineRefs: false,
}

const isDraft07 = (schema: JsonObject): boolean => String(schema.$schema).includes('draft-07')
const metaCheckers: { draft07?: Ajv; current?: Ajv } = {}

function createMetaChecker(Dialect: typeof Ajv | typeof Ajv2020): Ajv {
  const ajv = new Dialect({ logger: false })
  compareAsJson(ajv)
  return ajv
}

/** Each schema gets an Ajv of its own: ids cannot clash, and its memory goes when it does. */
function compile(schema: JsonObject, allErrors: boolean, maxParts: number) {
  let parts = 0
  const count = (more: number) => {
    if ((parts += more) > maxParts) throw new Error(`it has more than ${maxParts} parts`)
  }
  const countedRegExp = (pattern: string, flags: string) => {
    count(pattern.length / 20)
    return regExp(pattern, flags)
  }
  const code = { regExp: Object.assign(countedRegExp, { code: 'regExp' }), optimize: false }
  const ajv = new (isDraft07(schema) ? Ajv : Ajv2020)({ ...OPTIONS, allErrors, code })
  // Only these keywords need the branches of a union to be tried after one has fitted.
  ajv.opts.unevaluated &&= /"unevaluated(Properties|Items)"/.test(JSON.stringify(schema))
  compareAsJson(ajv)
  allowRoundingInMultiples(ajv)
  addFormats(ajv)
  addMetering(ajv, count)
  // `$async` is Ajv's own keyword, and would make the validator return a promise.
  const validate = ajv.compile({ ...declareProtoByPattern(schema), $async: undefined })
  return (value: unknown): ErrorObject[] | undefined => {
    if (withBudget(validate, value)) return undefined
    const errors = validate.errors!
    validate.errors = null
    return errors
  }
}

/** Throws if `schema` is not valid JSON Schema 2020-12, or draft-07 where `$schema` says so. */
export function compileSchema(schema: JsonSchema | undefined): Validator {
  return createValidator(schema, Infinity)
}

/** For the schema of a question or from a caller. It also throws if the schema is too large. */
export function compileRuntimeSchema(schema: JsonSchema | undefined): Validator {
  if (sizeOf(schema, MAX_RUNTIME_SIZE) >= MAX_RUNTIME_SIZE) {
    throw new Error(`it is longer than ${MAX_RUNTIME_SIZE} characters`)
  }
  return createValidator(schema, MAX_RUNTIME_PARTS)
}

/** Why a validator gave up, if these details say that it did and not that the value is wrong. */
export function whyUnchecked(details: Detail[] | undefined): string | undefined {
  const message = details?.[0]?.message
  return message?.startsWith(UNCHECKED) ? message.slice(UNCHECKED.length) : undefined
}

function createValidator(schema: JsonSchema | undefined, maxParts: number): Validator {
  if (schema === undefined || schema === true) return () => undefined
  if (schema === false) return () => [{ path: '', message: 'is not allowed' }]

  const checker = isDraft07(schema)
    ? (metaCheckers.draft07 ??= createMetaChecker(Ajv))
    : (metaCheckers.current ??= createMetaChecker(Ajv2020))
  if (!checker.validateSchema({ ...schema, $schema: undefined })) {
    throw new Error(checker.errorsText(checker.errors?.slice(0, 1), { dataVar: 'schema' }))
  }

  const firstFault = compile(schema, false, maxParts)
  let everyFault: typeof firstFault | undefined
  const explain = (value: unknown) => {
    if (countParts(value, EXPLAIN_ALL_UP_TO) >= EXPLAIN_ALL_UP_TO) return undefined
    if (sizeOf(value, EXPLAIN_ALL_SIZE) >= EXPLAIN_ALL_SIZE) return undefined
    try {
      return (everyFault ??= compile(schema, true, maxParts / 4))(value)
    } catch {
      // Looking past the first fault was too costly, and that fault still stands.
      return undefined
    }
  }
  return (value) => {
    try {
      const first = firstFault(value)
      return first && (explain(value) ?? first).slice(0, MAX_DETAILS).map(toDetail)
    } catch (error) {
      return [{ path: '', message: UNCHECKED + clip(messageOf(error)) }]
    }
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
    case 'pattern': {
      const types: unknown = parentSchema?.[TYPES_KEYWORD]
      return { path, message: Array.isArray(types) ? oneOf(types) : message! }
    }
    default:
      return { path, message: message ?? 'is not valid' }
  }
}
