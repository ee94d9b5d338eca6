/** The OpenAPI document of this gateway, with the contracts that the caller may read. */
import { z } from 'zod'
import { wireSchemas } from '../../../../protocol/json-schemas.js'
import type { AgentContract, JsonObject } from '../../../../protocol/messages.js'
import { flatRequest } from '../../flat/messages.js'
import { publicBase } from '../addresses.js'
import { API, type Call, type Route, type Site } from '../call.js'
import { describeAgent, narrowed } from './actions.js'
import { COMPONENTS, embed, ref } from './embed.js'
import { OPERATIONS } from './operations.js'

const FAILED = {
  description: 'A refusal, or a run that failed. The status follows from `metadata.code`.',
  content: { 'application/json': { schema: ref('ErrorResponse') } },
}

let fixedSchemas: object | undefined

export function openApiDocument(call: Call): JsonObject {
  const contracts = call.site.service.contracts(call.caller)
  const agents = contracts.map(describeAgent)
  const securitySchemes = schemesOf(call.site)
  fixedSchemas ??= {
    ...wireSchemas(COMPONENTS),
    ...embed('FlatRequest', z.toJSONSchema(flatRequest, { io: 'input', unrepresentable: 'any' })),
  }
  return {
    openapi: '3.1.0',
    info: {
      title: 'Paperclip gateway',
      version: '1.2',
      description: 'The routes of this gateway, and the actions of its agents.',
    },
    servers: [{ url: publicBase(call) || '/' }],
    security: Object.keys(securitySchemes).map((name) => ({ [name]: [] })),
    tags: Object.keys(OPERATIONS).map((name) => ({ name })),
    paths: pathsOf(call.routes),
    components: {
      securitySchemes,
      schemas: {
        ...fixedSchemas,
        ...messagesOf(contracts),
        ...Object.fromEntries(agents.flatMap(({ schemas }) => Object.entries(schemas))),
      },
    },
    'x-paperclip-agents': agents.map(({ contract }) => contract),
  }
}

function schemesOf({ auth, config }: Site): JsonObject {
  if (!auth.on) return {}
  const name = typeof config.auth === 'object' && config.auth.cookie
  return {
    bearer: { type: 'http', scheme: 'bearer' },
    ...(name && { cookie: { type: 'apiKey', in: 'cookie', name } }),
  }
}

function pathsOf(routes: readonly Route[]): JsonObject {
  const paths: Record<string, JsonObject> = {}
  for (const { method, path, access } of routes) {
    for (const [tag, operations] of Object.entries(OPERATIONS)) {
      const key = `${method} ${path}`
      const operation = operations[key] ?? operations[key.replace(API, '')]
      if (!operation) continue
      const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
        name,
        in: 'path',
        required: true,
        schema: { type: 'string' },
      }))
      const item = (paths[path.replace(/:(\w+)/g, '{$1}')] ??= {})
      item[method.toLowerCase()] = {
        tags: [tag],
        ...operation,
        parameters: [...inPath, ...(operation.parameters ?? [])],
        responses: { default: FAILED, ...operation.responses },
        ...(access === 'anyone' && { security: [] }),
      }
    }
  }
  return paths
}

/** All actions share one route, so its body and its reply are unions over them. */
function messagesOf(contracts: AgentContract[]): JsonObject {
  const each = (part: string) =>
    contracts.flatMap(({ agent_id, actions }) =>
      Object.keys(actions).map((action) => ref(`${agent_id}.${action}.${part}`)),
    )
  const known = contracts.map(({ agent_id }) => agent_id)
  return {
    UntypedRequest: {
      description: 'A request to an agent that has given no contract.',
      ...narrowed(
        'Request',
        known.length ? { properties: { agent_id: { not: { enum: known } } } } : {},
      ),
    },
    Message: {
      oneOf: [
        ...each('request'),
        ...['UntypedRequest', 'Cancel', 'Answer', 'RequestV10', 'EventV10'].map(ref),
      ],
    },
    Reply: {
      anyOf: [
        ...each('response'),
        ref('Response'),
        ref('RunSnapshot'),
        ref('AnswerReceipt'),
        { description: "The reply to a 1.0 agent's callback.", type: 'object', maxProperties: 0 },
      ],
    },
  }
}
