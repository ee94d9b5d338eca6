import { Ajv2020 } from 'ajv/dist/2020.js'
import formats from 'ajv-formats'
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { diffContracts } from '../../src/tooling/diff/index.js'
import { generator } from './diff-schemas.js'

const numRuns = Number(process.env.DIFF_RUNS ?? 300)
const ajv = formats.default(new Ajv2020({ strict: false, logger: false, validateSchema: false }))
const contract = (action: object) => ({ agent_id: 'a', version: '1', actions: { act: action } })
const isObject = (value: unknown) => value?.constructor === Object

it('never calls a change compatible that a value proves is not', { timeout: 280_000 }, () => {
  const seen = { verdicts: 0, compatible: 0, witnesses: 0 }
  const property = fc.property(fc.noShrink(fc.noBias(fc.integer())), (seed) => {
    const { document, mutate, value } = generator(seed)
    const first = document()
    const second = seed % 3 === 0 ? mutate(mutate(first)) : mutate(first)
    if (JSON.stringify(first) === JSON.stringify(second)) return
    const values = Array.from({ length: 200 }, (_, at) => value(at % 2 ? first : second))
    for (const [sent, taken] of [
      [first, second],
      [second, first],
    ]) {
      const asOutput = diffContracts(contract({ output: taken }), contract({ output: sent }))
      const asInput = diffContracts(contract({ input: sent }), contract({ input: taken }))
      seen.verdicts++
      if (asOutput.compatible) seen.compatible++
      // A warning excuses only the values that have the field which it names.
      const warned = asInput.warnings.map(({ path }) => `"${path.split('/').at(-1)}":`)
      const isInput = (each: unknown) =>
        isObject(each) && !warned.some((field) => JSON.stringify(each).includes(field))
      const trials = asOutput.compatible ? values : asInput.compatible ? values.filter(isInput) : []
      if (trials.length === 0) continue
      const [isSent, isTaken] = [ajv.compile(sent), ajv.compile(taken)]
      for (const trial of trials.filter((each) => isSent(each))) {
        seen.witnesses++
        if (!isTaken(trial)) expect.fail(JSON.stringify({ sent, taken, trial }))
      }
    }
    ajv.removeSchema()
  })
  fc.assert(property, { seed: 6, numRuns })
  if (process.env.DIFF_RUNS) console.log(seen)
  expect(seen.compatible / seen.verdicts).toBeGreaterThan(0.4)
  expect(seen.compatible / seen.verdicts).toBeLessThan(0.9)
  expect(seen.witnesses / seen.compatible).toBeGreaterThan(30)
})
