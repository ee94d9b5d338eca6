import { z } from 'zod'
import type { CompiledAction } from '../protocol/compiled-contract.js'
import type { ActionDefinition } from '../protocol/contract.js'
import { check, MAX_DETAILS, type Checked } from '../protocol/issues.js'
import { clip, describeDetails, findNonJson, isObject, own, pointer } from '../protocol/json.js'
import type { Detail, JsonObject } from '../protocol/messages.js'
import { nearestHint } from '../protocol/nearest.js'
import { agentEventPayloads } from '../protocol/schemas.js'
import type { Validator } from '../protocol/validator.js'
import { AgentError } from './agent-error.js'
import { PartialResult, type Run } from './run.js'

export type UntypedRun = Run<unknown, Record<string, JsonObject>>
export type UntypedHandler = (input: unknown, run: UntypedRun) => unknown

/** The levels that enclose a value on the wire. */
const INPUT_DEPTH = 2
const EVENT_DEPTH = 2
const RESULT_DEPTH = 3

/**
 * A handler, and the checks on all that enters and leaves it. Each check gives the value to pass
 * on, or throws an `AgentError`. It gives a promise only if its Zod schema is asynchronous.
 */
export class Action {
  readonly name: string
  readonly handler: UntypedHandler
  readonly #compiled: CompiledAction
  readonly #zod: ActionDefinition

  constructor(
    name: string,
    handler: UntypedHandler,
    compiled: CompiledAction,
    zod: ActionDefinition = {},
  ) {
    this.name = name
    this.handler = handler
    this.#compiled = compiled
    this.#zod = zod
  }

  get durable(): boolean {
    return this.#compiled.declared.durable === true
  }

  input(input: JsonObject): unknown {
    const refuse = (details: Detail[]) => this.#misfit('invalid_payload', 'input', details)
    const nonJson = findNonJson(input, INPUT_DEPTH)
    const details = nonJson ? [nonJson] : this.#compiled.input(input)
    if (details) throw refuse(details)
    return andThen(parse(this.#zod.input, input), (parsed) => {
      if (parsed.details) throw refuse(parsed.details)
      return parsed.value
    })
  }

  /** The payload of `completed`, for what the handler returned. */
  result(output: unknown): JsonObject | Promise<JsonObject> {
    const refuse = (details: Detail[], subject = 'output') =>
      this.#misfit('invalid_output', subject, details)
    if (output instanceof PartialResult) {
      const { data = null, metadata = {} } = output as PartialResult
      const badData = findNonJson(data, RESULT_DEPTH)
      if (badData) throw refuse([badData])
      const badMetadata = objectProblem(metadata) ?? findNonJson(metadata, RESULT_DEPTH)
      if (badMetadata) throw refuse([badMetadata], 'metadata')
      return { data, status: 'partial', metadata }
    }
    return andThen(parse(this.#zod.output, output), (parsed) => {
      const sent = toWire(output, parsed, this.#compiled.output, RESULT_DEPTH)
      if (sent.details) throw refuse(sent.details)
      return { data: sent.value }
    })
  }

  event(name: string, payload: unknown): unknown {
    const { events } = this.#compiled
    const validate = events.get(name)
    if (!validate) {
      const hint = nearestHint(name, events.keys())
      const message = `"${this.name}" declares no event "${clip(name)}"${hint}. Add it to the contract.`
      throw new AgentError(message, { code: 'invalid_execution_flow' })
    }
    const refuse = (details: Detail[]) => this.#misfit('invalid_execution_flow', name, details)
    const notObject = objectProblem(payload)
    if (notObject) throw refuse([notObject])
    const parsed = parse(own(this.#zod.events, name), payload)
    if (parsed instanceof Promise) {
      parsed.catch(() => {})
      throw refuse([{ path: '', message: 'has an asynchronous schema, which an event cannot' }])
    }
    const sent = toWire(payload, parsed, validate, EVENT_DEPTH)
    if (sent.details) throw refuse(sent.details)
    return sent.value
  }

  builtIn(name: keyof typeof agentEventPayloads, payload: JsonObject): unknown {
    const checked = check(agentEventPayloads[name], payload)
    if (!checked.details) return checked.value
    const nonJson = findNonJson(payload)
    throw this.#misfit('invalid_execution_flow', name, nonJson ? [nonJson] : checked.details)
  }

  #misfit(code: string, subject: string, details: Detail[]): AgentError {
    const what = /^(input|output|metadata)$/.test(subject) ? subject : `event "${subject}"`
    const message = `The ${what} does not fit "${this.name}": ${describeDetails(subject, details)}.`
    return new AgentError(message, { code, details })
  }
}

/** Goes on at once with a plain value, and later with a promise. */
export function andThen<From, To>(
  value: From | Promise<From>,
  next: (value: From) => To,
): To | Promise<To> {
  return value instanceof Promise ? value.then(next) : next(value)
}

const objectProblem = (value: unknown): Detail | undefined =>
  isObject(value) ? undefined : { path: '', message: 'must be an object' }

/**
 * Parses once, and gives a promise only if the schema is asynchronous. Zod's public API cannot do
 * that. `safeParseAsync` always gives a promise, which is too late for a handshake or an `emit`.
 * `safeParse` and `~standard.validate` start an asynchronous refinement and drop its promise, so it
 * would run twice, and would end the process if it rejected.
 */
export function parse(
  schema: z.ZodType | undefined,
  value: unknown,
): Checked<unknown> | Promise<Checked<unknown>> {
  if (!schema) return { value }
  const context = { async: true }
  return andThen(schema._zod.run({ value, issues: [] }, context), (result): Checked<unknown> => {
    if (result.issues.length === 0) return { value: result.value }
    const details = result.issues.slice(0, MAX_DETAILS).map((raw) => {
      const { path, message } = z.core.util.finalizeIssue(raw, context, z.config())
      return { path: pointer(path), message }
    })
    return { details }
  })
}

/** Holds a value that Zod has parsed to the rules that the gateway will apply. */
function toWire(
  given: unknown,
  parsed: Checked<unknown>,
  validate: Validator,
  depth: number,
): Checked<unknown> {
  const value = (parsed.details ? given : parsed.value) ?? null
  const nonJson = findNonJson(value, depth)
  if (nonJson) return { details: [nonJson] }
  if (parsed.details) return parsed
  // An undefined property arrives absent, so a value that fails is judged again as it will arrive.
  const details = validate(value) && validate(JSON.parse(JSON.stringify(value)))
  return details ? { details } : { value }
}
