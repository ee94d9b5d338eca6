import { isReservedEvent } from '../../protocol/flow.js'
import { nearestHint } from '../../protocol/nearest.js'
import { lacks, partsOf } from '../parts.js'
import { payloadsIn, type Payload } from '../payloads.js'
import { defineRule, near, type Report } from '../rule.js'
import { constantOf, entriesOf } from '../trace.js'

export const declaredFields = defineRule(
  'Disallow fields, actions and events that the contract does not declare',
  {
    undeclared:
      'The contract declares no {{what}} "{{name}}"{{hint}}. Correct the name, or add it to the contract.',
  },
  (calls, report) => {
    for (const payload of payloadsIn(calls)) {
      checkName(payload, report)
      const what = `${payload.kind === 'input' || payload.kind === 'event' ? payload.kind : 'output'} field`
      for (const { node, at, shape } of partsOf(payload)) {
        if (node.type !== 'ObjectExpression') continue
        for (const [name, { key }] of entriesOf(node).named) {
          if (!lacks(shape, name)) continue
          const known = shape.fields.map(([field]) => field)
          report(near(key, at), 'undeclared', { what, name, hint: nearestHint(name, known) })
        }
      }
    }
  },
)

function checkName({ kind, name: node, declaredIn, at }: Payload, report: Report): void {
  const name = constantOf(node)
  const { named, complete } = entriesOf(declaredIn)
  if (typeof name !== 'string' || !complete || named.has(name)) return
  if (kind === 'event' && isReservedEvent(name)) return
  const what = kind === 'event' ? 'event' : 'action'
  report(near(node!, at), 'undeclared', { what, name, hint: nearestHint(name, named.keys()) })
}
