/** The types that tie a contract to the code on both sides of it. */
import type { z } from 'zod'
import type { AgentContract, JsonObject } from './messages.js'

export interface ActionDefinition {
  description?: string
  /** Doing the action twice, its child runs included, is harmless. */
  idempotent?: boolean
  /** The action keeps its side effects in steps, so a run outlives its process. */
  durable?: boolean
  timeout_ms?: number
  input?: z.ZodType
  output?: z.ZodType
  events?: Record<string, z.ZodType>
}

/** The types of one action as they are on the wire. */
export interface ActionTypes {
  input: unknown
  output: unknown
  events: object
  /** The handler's side, where Zod's defaults and transforms make it differ from the wire. */
  handler?: { input: unknown; output: unknown; events: object }
}

export type ContractTypes = Record<string, ActionTypes>

/** A contract with types. As a value it is the wire contract: `JSON.stringify` gives that. */
export interface Contract<Types extends ContractTypes = ContractTypes> extends AgentContract {
  /** For inference only; never present. */
  readonly '~types'?: Types
  /** The Zod definitions, for refinements that JSON Schema cannot carry. Not enumerable. */
  readonly '~definitions'?: Record<string, ActionDefinition>
}

type TypesOf<C extends Contract> = NonNullable<C['~types']>

export type ActionName<C extends Contract> = keyof TypesOf<C> & string
/** What a caller sends. */
export type InputOf<C extends Contract, A extends ActionName<C>> = TypesOf<C>[A]['input']
/** What a caller receives. */
export type OutputOf<C extends Contract, A extends ActionName<C>> = TypesOf<C>[A]['output']
/** The action's own events: each name with its payload. */
export type EventsOf<C extends Contract, A extends ActionName<C>> = TypesOf<C>[A]['events']

/** What a handler receives, returns and emits. */
export type HandlerTypes<C extends Contract, A extends ActionName<C>> = TypesOf<C>[A] extends {
  handler: infer Handler extends ActionTypes
}
  ? Handler
  : TypesOf<C>[A]

type Side<Schema, Io extends 'input' | 'output', Otherwise> = Schema extends z.ZodType
  ? Io extends 'input'
    ? z.input<Schema>
    : z.output<Schema>
  : Otherwise

type Field<Action, Key extends string> = Action extends Record<Key, infer Value> ? Value : undefined

type EventSides<Events, Io extends 'input' | 'output'> = Events extends object
  ? { [Name in keyof Events]: Side<Events[Name], Io, JsonObject> }
  : Record<never, never>

export type InferTypes<Actions> = {
  [Name in keyof Actions]: {
    input: Side<Field<Actions[Name], 'input'>, 'input', JsonObject>
    output: Side<Field<Actions[Name], 'output'>, 'output', unknown>
    events: EventSides<Field<Actions[Name], 'events'>, 'output'>
    handler: {
      input: Side<Field<Actions[Name], 'input'>, 'output', JsonObject>
      output: Side<Field<Actions[Name], 'output'>, 'input', unknown>
      events: EventSides<Field<Actions[Name], 'events'>, 'input'>
    }
  }
}
