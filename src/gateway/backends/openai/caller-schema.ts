/** A JSON Schema from a caller, who could write one that takes for ever to compile or to apply. */
import { messageOf } from '../../../protocol/failures.js'
import { clip, describeDetails } from '../../../protocol/json.js'
import type { JsonObject } from '../../../protocol/messages.js'
import { compileRuntimeSchema, whyUnchecked, type Validator } from '../../../protocol/validator.js'
import { badInput } from '../foreign/contracts.js'
import { Reported } from '../foreign/service.js'

const MAX_LENGTH = 65_536

/** Gives a function from the model's text to its JSON. Both throw a `Reported`. */
export function jsonReader(schema: JsonObject): (text: string) => unknown {
  if (JSON.stringify(schema).length > MAX_LENGTH) {
    throw badInput('schema', `is longer than ${MAX_LENGTH} characters`)
  }
  const validate = compile(schema)
  // A schema that is only a reference to itself fails on any value.
  validate(null)

  return (text) => {
    const json = parse(text)
    const details = validate(json)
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

/** Its validator throws where a check gives up, as asking the model again would not help. */
function compile(schema: JsonObject): Validator {
  let validate: Validator
  try {
    validate = compileRuntimeSchema(schema)
  } catch (error) {
    throw badInput('schema', `is not valid JSON Schema: ${clip(messageOf(error))}`)
  }
  return (value) => {
    const details = validate(value)
    const cause = whyUnchecked(details)
    if (cause) throw badInput('schema', `could not be applied: ${cause}`)
    return details
  }
}
