/** A remote agent on the A2A SDK's own server. */
import { randomUUID } from 'node:crypto'
import {
  AgentCard,
  Message,
  Task,
  TaskArtifactUpdateEvent,
  TaskStatusUpdateEvent,
} from '@a2a-js/sdk'
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server'
import {
  agentCardHandler,
  jsonRpcHandler,
  restHandler,
  UserBuilder,
} from '@a2a-js/sdk/server/express'
import express from 'express'
import { serve } from '../support/servers.js'

type Parts = string | object[]

export interface Turn {
  /** The message, as it was on the wire. */
  message: any
  /** Publishes the task, which must come first. */
  begin(): void
  status(state: string, parts?: Parts): void
  artifact(id: string, parts: Parts, flags?: object): void
  reply(parts: Parts): void
  cancelled: Promise<void>
}

export type Script = (turn: Turn) => unknown

export interface Options {
  streaming?: boolean
  binding?: 'JSONRPC' | 'HTTP+JSON'
  version?: string
  skills?: string[]
  /** The origin that the card names, if not the agent's own. */
  elsewhere?: string
  port?: number
  /** Sees each call first, as a proxy would. */
  before?: express.RequestHandler
}

export function gate() {
  let open!: () => void
  return Object.assign(new Promise<void>((resolve) => (open = resolve)), { open })
}

const partsOf = (parts: Parts) => (typeof parts === 'string' ? [{ text: parts }] : parts)

export async function a2aAgent(script: Script, options: Options = {}) {
  const { streaming = true, binding = 'JSONRPC', version = '1.0', skills = ['work'] } = options
  const app = express()
  const url = await serve(app, options.port)
  const card = AgentCard.fromJSON({
    name: 'Remote',
    description: 'An agent elsewhere.',
    version: '3.1.4',
    capabilities: { streaming },
    supportedInterfaces: [
      {
        url: `${options.elsewhere ?? url}/a2a`,
        protocolBinding: binding,
        protocolVersion: version,
      },
    ],
    skills: skills.map((id) => ({ id, name: id, description: `Does ${id}.` })),
  })

  const messages: any[] = []
  const cancels: string[] = []
  const stoppers = new Map<string, () => void>()
  const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), {
    async execute({ taskId, contextId, userMessage, task }, bus) {
      const ids = { taskId, contextId }
      const said = (parts: Parts) => ({
        messageId: randomUUID(),
        role: 'ROLE_AGENT',
        parts: partsOf(parts),
        contextId,
      })
      const cancelled = gate()
      const submitted = { id: taskId, contextId, status: { state: 'TASK_STATE_SUBMITTED' } }
      const turn: Turn = {
        message: Message.toJSON(userMessage),
        cancelled,
        begin: () => bus.publish(AgentEvent.task(task ?? Task.fromJSON(submitted))),
        status(state, parts) {
          const status = { state: `TASK_STATE_${state}`, message: parts && said(parts) }
          bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status })))
        },
        artifact(artifactId, parts, flags) {
          const update = { ...ids, artifact: { artifactId, parts: partsOf(parts) }, ...flags }
          bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)))
        },
        reply: (parts) => bus.publish(AgentEvent.message(Message.fromJSON(said(parts)))),
      }
      stoppers.set(taskId, () => (turn.status('CANCELED'), cancelled.open()))
      messages.push(turn.message)
      await script(turn)
    },
    async cancelTask(id) {
      cancels.push(id)
      stoppers.get(id)!()
    },
  })

  const requests: express.Request[] = []
  const common = {
    requestHandler,
    userBuilder: UserBuilder.noAuthentication,
    legacyCompat: { enabled: version === '0.3' },
  }
  app.use(express.json(), (request, _, next) => (requests.push(request), next()))
  app.use('/.well-known/agent-card.json', agentCardHandler({ agentCardProvider: requestHandler }))
  if (options.before) app.use(options.before)
  app.use('/a2a', binding === 'JSONRPC' ? jsonRpcHandler(common) : restHandler(common))

  return {
    url,
    config: { type: 'a2a', url },
    messages,
    cancels,
    requests,
    methods: () => requests.flatMap(({ body }) => body?.method ?? []),
    /** Breaks the connection of the latest call. */
    cut: () => void requests.at(-1)!.socket.destroy(),
  }
}
