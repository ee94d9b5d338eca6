/** From a server's tools to a contract. */
import type { Tool } from '@modelcontextprotocol/client'
import { messageOf } from '../../../protocol/failures.js'
import { findNonJson, own } from '../../../protocol/json.js'
import type { ActionContract, AgentContract, JsonObject } from '../../../protocol/messages.js'
import { compileSchema } from '../../../protocol/validator.js'
import type { Log } from '../../log.js'
import { actionOf } from '../foreign/contracts.js'
import type { McpSettings } from './settings.js'

const DRAFT_07 = 'http://json-schema.org/draft-07/schema#'
/** The levels of a contract above an action's schema. */
const SCHEMA_DEPTH = 3

/** The result of a tool that has no output schema. */
const CONTENT = {
  type: 'object',
  properties: {
    text: { type: 'string', description: 'The text blocks of `content`, joined by newlines.' },
    content: {
      type: 'array',
      items: { type: 'object', properties: { type: { type: 'string' } }, required: ['type'] },
    },
    structured_content: {},
  },
  required: ['text', 'content'],
}

export interface Catalogue {
  contract: AgentContract
  /** By the name of the action. */
  tools: ReadonlyMap<string, Tool>
  /** A message for each action that several tools would become. None of those is offered. */
  clashes: string[]
}

export function catalogueOf(
  listed: Tool[],
  version: string | undefined,
  { tools: wanted, names }: Pick<McpSettings, 'tools' | 'names'>,
  log: Log,
): Catalogue {
  const byName = new Map(listed.map((tool) => [tool.name, tool]))
  for (const name of new Set([...(wanted ?? []), ...Object.keys(names ?? {})])) {
    if (!byName.has(name)) log.warn(`the settings name the tool "${name}", which the server lacks`)
  }

  const rivals = new Map<string, Tool[]>()
  for (const tool of byName.values()) {
    if (wanted && !wanted.includes(tool.name)) continue
    if (tool.execution?.taskSupport === 'required') {
      log.info(`the tool "${tool.name}" is left out, as it runs only as an MCP task`)
      continue
    }
    const action = own(names, tool.name) ?? actionOf(tool.name)
    rivals.set(action, [...(rivals.get(action) ?? []), tool])
  }

  const tools = new Map<string, Tool>()
  const clashes: string[] = []
  for (const [action, all] of rivals) {
    if (all.length === 1) tools.set(action, all[0]!)
    else clashes.push(clashOf(action, all, log))
  }
  for (const clash of clashes) log.error(clash)
  const actions = Object.fromEntries([...tools].map(([name, tool]) => [name, termsOf(tool, log)]))
  return { contract: { agent_id: 'mcp', version: version || '0.0.0', actions }, tools, clashes }
}

function clashOf(action: string, tools: Tool[], log: Log): string {
  const quoted = tools.map(({ name }) => JSON.stringify(name))
  return (
    `The MCP tools ${quoted.join(' and ')} of agent "${log.bindings().agent_id}" would share the action "${action}". ` +
    `Rename one in the agent's settings, as in names: { ${quoted[1]}: ${action.slice(0, 126)}_2 }, or list the tools that you want under tools.`
  )
}

function termsOf(tool: Tool, log: Log): ActionContract {
  const enforced = (schema: JsonObject, part: string): JsonObject | undefined => {
    try {
      return enforceable(schema)
    } catch (error) {
      const message = `the ${part} of the tool "${tool.name}" goes unchecked, as its schema is not usable`
      return void log.warn({ cause: messageOf(error) }, message)
    }
  }
  return {
    description: tool.description ?? tool.title,
    // Not `idempotentHint`: the cache may answer for an idempotent action, and so skip a write.
    idempotent: tool.annotations?.readOnlyHint === true,
    input: enforced(tool.inputSchema, 'input'),
    output: tool.outputSchema ? enforced(tool.outputSchema, 'output') : CONTENT,
  }
}

/** The schema, in a dialect that a contract may use. Throws if it fits none. */
export function enforceable(given: JsonObject): JsonObject {
  // The bounds of a 64-bit integer are common, and lie beyond any number that may be sent.
  const schema = JSON.parse(JSON.stringify(given), (key, value: unknown) => {
    const isBound = typeof value === 'number' && /^(exclusiveM|m)(in|ax)imum$/.test(key)
    return isBound && findNonJson(value) ? undefined : value
  }) as JsonObject
  const problem = findNonJson(schema, SCHEMA_DEPTH)
  if (problem) throw new Error(`schema${problem.path} ${problem.message}`)
  try {
    compileSchema(schema)
    return schema
  } catch {
    // MCP's default is 2020-12, but older servers write draft-07 without saying so.
    const older = { ...schema, $schema: DRAFT_07 }
    compileSchema(older)
    return older
  }
}
