import type { Command } from 'commander'
import { isObject } from '../protocol/json.js'
import type { JsonSchema } from '../protocol/messages.js'
import { connect, examples, gatewayCommand, type GatewayOptions } from './options.js'
import { line, print, printJson } from './terminal.js'

export function agentsCommand(): Command {
  return gatewayCommand('agents', 'the whole contracts')
    .description("List a gateway's agents and their actions.")
    .addHelpText('after', examples('agents --url http://127.0.0.1:8000'))
    .action(async (options: GatewayOptions) => {
      const agents = await connect(options).agents()
      if (options.json) return printJson({ agents })
      if (agents.length === 0) return console.error('No agent has a known contract yet.')
      const blocks = agents.map(({ agent_id, version, description = '', actions }) => [
        `${agent_id} ${version}  ${description}`.trimEnd(),
        ...Object.entries(actions).flatMap(([name, action]) => [
          `  ${name}${fieldsOf(action.input)}`,
          ...(action.description ? [`      ${action.description}`] : []),
        ]),
      ])
      print(blocks.map((rows) => rows.map(line).join('\n')).join('\n\n'))
    })
}

/** Such as ` { text, max_length? }`. */
function fieldsOf(schema: JsonSchema | undefined): string {
  if (!isObject(schema) || !isObject(schema.properties)) return ''
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : []
  const fields = Object.keys(schema.properties).map((key) =>
    required.includes(key) ? key : `${key}?`,
  )
  return fields.length > 0 ? ` { ${fields.join(', ')} }` : ''
}
