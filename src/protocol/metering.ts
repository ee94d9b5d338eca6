/**
 * Makes the code that Ajv generates count its work against the budget. Unions and references can
 * apply a part of a schema to the same value an exponential number of times.
 */
import { _, Name, type Ajv, type Code, type KeywordCxt } from 'ajv'
import { keysOf, spend, TooCostly } from './budget.js'

/** Ajv keeps the faults of every failed branch until a union is decided. */
const MAX_PENDING_FAULTS = 100_000
/** The variable in which the generated code counts them. */
const FAULTS = new Name('errors')

const REFERENCES = new Set(['$ref', '$dynamicRef', '$recursiveRef'])
const READS_TEXT = new Set(['minLength', 'maxLength', 'format'])
const COUNTS_KEYS = new Set(['minProperties', 'maxProperties'])
/** Ajv takes quadratic time over the functions and patterns that its code refers to. */
const REFERS_OUT = /^(enum|pattern|\$ref|\$dynamicRef)$/

const meter = {
  spend,
  branch(steps: number, pendingFaults: number): void {
    if (pendingFaults > MAX_PENDING_FAULTS) throw new TooCostly()
    spend(steps)
  },
  text(value: unknown): void {
    spend(typeof value === 'string' ? 1 + (value.length >> 1) : 1)
  },
  keys(value: object, stepsIfWide: number): string[] {
    const keys = keysOf(value)
    spend(keys.length * (keys.length > 1_000 ? stepsIfWide : 1))
    return keys
  },
}

/** Adds counting to every keyword. `compiling` is called for each piece of code that Ajv writes. */
export function addMetering(ajv: Ajv, compiling: (pieces: number) => void): void {
  for (const keyword of Object.keys(ajv.RULES.all)) {
    const definition = ajv.getKeyword(keyword)
    if (typeof definition !== 'object' || !('code' in definition)) continue
    const { code } = definition
    definition.code = (cxt, ruleType) => {
      compiling((REFERS_OUT.test(keyword) ? 8 : 1) + countNames(cxt))
      meterKeyword(cxt)
      const { gen } = cxt
      gen.forIn = (name, object, body) =>
        gen.forOf(name, _`${meterIn(cxt)}.keys(${object}, 10)`, body)
      const subschema = cxt.subschema.bind(cxt)
      cxt.subschema = (applied, valid) => {
        compiling(1)
        if (applied.compositeRule ?? cxt.it.compositeRule) meterBranch(cxt, _`5`)
        else if (applied.dataProp instanceof Name) cxt.gen.code(_`${meterIn(cxt)}.spend(1)`)
        return subschema(applied, valid)
      }
      code(cxt, ruleType)
    }
  }
}

const meterIn = ({ gen }: KeywordCxt): Name => gen.scopeValue('keyword', { ref: meter })

/** How many names of fields a keyword looks for. */
function countNames({ keyword, schema }: KeywordCxt): number {
  if (!/^(required|properties|dependen)/.test(keyword)) return 0
  return Object.values(schema as object).flat().length
}

function meterKeyword(cxt: KeywordCxt): void {
  const { gen, keyword, data } = cxt
  if (REFERENCES.has(keyword)) {
    // A reference that fails copies the faults so far.
    meterBranch(cxt, _`4 + (${FAULTS} >> 1)`)
  } else if (READS_TEXT.has(keyword)) {
    gen.code(_`${meterIn(cxt)}.text(${data})`)
  } else if (COUNTS_KEYS.has(keyword)) {
    gen.code(_`${meterIn(cxt)}.keys(${data}, 30)`)
  } else {
    gen.code(_`${meterIn(cxt)}.spend(${1 + (countNames(cxt) >> 1)})`)
  }
}

/** A branch may write out the path to its value, which is slow if a key in it is long. */
function meterBranch(cxt: KeywordCxt, steps: Code): void {
  const keys = cxt.it.dataPathArr.filter((key) => /^key\d+$/.test(String(key)))
  const withKeys = keys.reduce<Code>(
    (sum, key) => _`${sum} + (${key}.length > 200 ? 8 * ${key}.length : 0)`,
    steps,
  )
  cxt.gen.code(_`${meterIn(cxt)}.branch(${withKeys}, ${FAULTS})`)
}
