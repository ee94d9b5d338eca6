/**
 * The A2A SDK's server with its in-memory store. A call is a task with the fewest events that give
 * it a result. The executor reaches the agent as the bare proxy does, and validates nothing.
 */
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk'
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from '@a2a-js/sdk/server'
import { jsonRpcHandler, UserBuilder } from '@a2a-js/sdk/server/express'
import express from 'express'
import { listen, resultOf, sendTo } from './proxy.js'

const send = sendTo(process.argv[2]!)
const card = AgentCard.fromJSON({
  name: 'bench',
  version: '1.0.0',
  supportedInterfaces: [{ url: '/a2a', protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
})

const requestHandler = new DefaultRequestHandler(card, new InMemoryTaskStore(), {
  async execute({ taskId, contextId, userMessage }, bus) {
    const working = { id: taskId, contextId, status: { state: 'TASK_STATE_WORKING' } }
    bus.publish(AgentEvent.task(Task.fromJSON(working)))

    const input: unknown = userMessage.parts[0]?.content?.value
    const payload = { agent_id: 'bench', action: 'echo', input }
    const reply = await send({ version: '1.2', type: 'request', payload })
    const artifact = { artifactId: 'result', parts: [{ data: resultOf(await reply.text()) }] }

    const result = TaskArtifactUpdateEvent.fromJSON({ taskId, contextId, artifact })
    bus.publish(AgentEvent.artifactUpdate(result))
    const status = { state: 'TASK_STATE_COMPLETED' }
    bus.publish(
      AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status })),
    )
    bus.finished()
  },
  cancelTask: () => Promise.reject(new Error('An echo cannot be cancelled.')),
})

const app = express().disable('etag').disable('x-powered-by')
app.use('/a2a', jsonRpcHandler({ requestHandler, userBuilder: UserBuilder.noAuthentication }))
listen(app)
