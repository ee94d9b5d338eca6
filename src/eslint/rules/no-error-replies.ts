import type { Node } from 'estree'
import { exitsOf, handlersIn } from '../handlers.js'
import { branchesOf, lacks } from '../parts.js'
import { payloadsIn } from '../payloads.js'
import { defineRule, near } from '../rule.js'
import { shapeOf, type Shape } from '../shapes.js'
import { constantOf, entriesOf, globalName } from '../trace.js'

const REPLY_FIELD = /^(status|ok|success|error|message|code|details|retryable|data|metadata)$/

function signalsFailure(name: string, value: Node): boolean {
  const constant = constantOf(value)
  if (name === 'status') return constant === 'error' || constant === 'failed'
  if (name === 'ok' || name === 'success') return constant === false
  if (name !== 'error' || globalName(value) === 'undefined') return false
  return constant === undefined || (typeof constant === 'string' && constant !== '')
}

/** A declared `status: 'failed'` beside other data is a fact about something else, such as a job. */
function isErrorReply(object: Node, output: Shape): boolean {
  const { named } = entriesOf(object)
  const signals = [...named].filter(([name, { value }]) => signalsFailure(name, value))
  if (signals.length === 0) return false
  if (signals.some(([name]) => lacks(output, name))) return true
  const explains = ['error', 'message', 'metadata'].some((name) => named.has(name))
  return explains && [...named.keys()].every((name) => REPLY_FIELD.test(name))
}

const FIX = 'Throw new AgentError(message, { code }), from "paperclip-protocol/agent".'

export const noErrorReplies = defineRule(
  'Disallow hand-built errors that bypass the failure format',
  {
    returned: `Callers would not get this as the run's failure. ${FIX}`,
    thrown: `Callers see nothing of a thrown object or string. ${FIX}`,
    emitted: `A handler cannot send "failed" itself. ${FIX}`,
  },
  (calls, report) => {
    for (const { kind, at, value, schema, name } of payloadsIn(calls)) {
      if (kind === 'event' && constantOf(name) === 'failed') report(at, 'emitted')
      if (kind !== 'result' || !value) continue
      for (const node of branchesOf(value)) {
        if (isErrorReply(node, shapeOf(schema, 'output'))) report(near(node, at), 'returned')
      }
    }
    for (const { call, node } of handlersIn(calls)) {
      for (const thrown of exitsOf(node, 'ThrowStatement')) {
        const plain = /^(ObjectExpression|Literal|TemplateLiteral)$/
        if (branchesOf(thrown).some(({ type }) => plain.test(type))) {
          report(near(thrown, call), 'thrown')
        }
      }
    }
  },
)
