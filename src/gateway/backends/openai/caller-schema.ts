/** A JSON Schema from a caller, who could write one that takes for ever to compile or to apply. */
import { createContext, Script } from 'node:vm'
import { messageOf } from '../../../protocol/failures.js'
import { clip, describeDetails } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import { compileSchema } from '../../../protocol/validator.js'
import { badInput } from '../foreign/contracts.js'
import { Reported } from '../foreign/service.js'

const MAX_LENGTH = 65_536
const MAX_MS = 500

// Not a sandbox: `vm` is here for its timeout, which stops even a regular expression.
const callWork = new Script('work()')
const scope = createContext()

/** Gives a function from the model's text to its JSON. Both throw a `Reported`. */
export function jsonReader(schema: JsonObject): (text: string) => unknown {
  if (JSON.stringify(schema).length > MAX_LENGTH) {
    throw badInput('schema', `is longer than ${MAX_LENGTH} characters`)
  }
  // The checker for its draft is shared, so it must not be stopped while it is being built.
  compileSchema({ $schema: schema.$schema })
  const validate = briefly(() => {
    const compiled = compileSchema(schema)
    // A schema that is only a reference to itself fails on any value.
    compiled(null)
    return compiled
  })

  return (text) => {
    const json = parse(text)
    const details = briefly(() => validate(json))
    if (!details) return json
    const error = `The model's reply does not fit the schema: ${describeDetails('json', details)}.`
    throw new Reported({ code: 'invalid_output', error, details, retryable: true }, text)
  }
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    const error = "The model's reply is not JSON. Ask for JSON in the messages too."
    throw new Reported({ code: 'invalid_output', error, retryable: true }, text)
  }
}

function briefly<Value>(work: () => Value): Value {
  scope.work = work
  try {
    return callWork.runInContext(scope, { timeout: MAX_MS }) as Value
  } catch (error) {
    throw badInput(
      'schema',
      (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT'
        ? `takes more than ${MAX_MS} ms to apply; simplify its patterns and references`
        : `is not valid JSON Schema: ${clip(messageOf(error))}`,
    )
  } finally {
    scope.work = undefined
  }
}
