/** Proves that one schema takes all that another sends, or says where the proof fails. */
import { canonicalJson } from '../../protocol/json.js'
import type { JsonSchema } from '../../protocol/messages.js'
import { compareVariant } from './compare-variant.js'
import type { Comparison, Fault } from './comparison.js'
import { graphOf, isSame, Schema, targetOf, Unjudged } from './graph.js'
import { variantsOf } from './variants.js'

/** A shared definition can put one fault at more paths than anyone would read. */
const MAX_FAULTS = 100
const MAX_DEPTH = 200
const MAX_PAIRS = 100_000
const OBJECT = new Schema({ type: ['object'] })

interface Question extends Pick<Comparison, 'side' | 'lenient'> {
  /** The protocol lets only objects through here, whatever the schemas say. */
  onlyObjects: boolean
}

export function compareSchemas(
  older: JsonSchema | undefined,
  newer: JsonSchema | undefined,
  question: Question,
): Fault[] {
  if (canonicalJson(older) === canonicalJson(newer)) return []
  try {
    const [sent, taken] = question.side === 'input' ? [older, newer] : [newer, older]
    const given = [graphOf(sent), ...(question.onlyObjects ? [OBJECT] : [])]
    return prove(given, [graphOf(taken)], question)
  } catch (error) {
    if (!(error instanceof Unjudged)) throw error
    return [{ path: [], message: `cannot be judged: ${error.message}` }]
  }
}

/**
 * A pair that is met again inside itself is assumed to hold. If it then fails, whatever passed may
 * have leant on it, so the proof starts again with that failure known.
 */
function prove(rootSent: Schema[], rootTaken: Schema[], { side, lenient }: Question): Fault[] {
  const failed = new Map<string, Fault[]>()
  const held = new Set<string>()
  const assumed = new Set<string>()
  const comparison: Comparison = { side, lenient, compare }
  let depth = 0
  let pairs = 0

  function compare(sent: readonly Schema[], taken: readonly Schema[]): Fault[] {
    if (taken.every(({ rules }) => Object.keys(rules).length === 0)) return []
    const key = `${keyOf(sent)} ${keyOf(taken)}`
    if (failed.has(key)) return failed.get(key)!
    if (held.has(key)) {
      assumed.add(key)
      return []
    }
    if (++pairs > MAX_PAIRS || ++depth > MAX_DEPTH) throw new Unjudged('it is too intricate')
    held.add(key)
    const changed = taken.filter((schema) => !sent.some((given) => isSame(given, schema)))
    const faults = changed.length === 0 ? [] : faultsOf(sent, changed)
    depth--
    if (faults.length > 0) failed.set(key, faults)
    return faults
  }

  function faultsOf(sent: readonly Schema[], taken: readonly Schema[]): Fault[] {
    const takers = variantsOf(taken)
    const all = variantsOf(sent).flatMap((variant) => compareVariant(comparison, variant, takers))
    return [...new Map(all.map((each) => [JSON.stringify(each), each])).values()].slice(
      0,
      MAX_FAULTS,
    )
  }

  for (;;) {
    const faults = compare(rootSent, rootTaken)
    if (faults.length > 0 || ![...assumed].some((key) => failed.has(key))) return faults
    held.clear()
    assumed.clear()
  }
}

const keyOf = (schemas: readonly Schema[]): string =>
  [...new Set(schemas.map((schema) => targetOf(schema).id))].sort().join()
