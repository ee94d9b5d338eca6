import { randomUUID } from 'node:crypto'
import {
  ListTasksRequest,
  ListTasksResponse,
  SendMessageRequest,
  StreamResponse,
  Task,
} from '@a2a-js/sdk'
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
} from '@a2a-js/sdk/client'
import { startPair, type Setup } from '../support/gateway.js'
import type { Script } from '../support/raw-agent.js'

const requestOf = ({ returnImmediately, ...message }: any) =>
  SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: 'ROLE_USER', parts: [{ text: 'Hi' }], ...message },
    configuration: { returnImmediately },
  })

const plain = (task: unknown): any => Task.toJSON(task as Task)

async function* plainly(stream: AsyncIterable<StreamResponse>): AsyncGenerator<any> {
  for await (const event of stream) yield StreamResponse.toJSON(event)
}

/** The official client, found through the card. It takes and gives the JSON of the wire. */
export async function connect(url: string, headers: object = {}, agent = 'worker') {
  const fetchImpl: typeof fetch = (input, init) =>
    fetch(input, { ...init, headers: { ...init?.headers, ...headers } as any })
  const client = await new ClientFactory({
    transports: [new JsonRpcTransportFactory({ fetchImpl })],
    cardResolver: new DefaultAgentCardResolver({ fetchImpl }),
  }).createFromUrl(`${url}/a2a/${agent}/`)
  return {
    send: (message: object = {}) => client.sendMessage(requestOf(message)).then(plain),
    stream: (message: object = {}) => plainly(client.sendMessageStream(requestOf(message))),
    subscribe: (id: string) => plainly(client.resubscribeTask({ id, tenant: '' })),
    get: (id: string, historyLength?: number) =>
      client.getTask({ id, tenant: '', historyLength }).then(plain),
    cancel: (id: string) => client.cancelTask({ id, tenant: '', metadata: {} }).then(plain),
    list: async (filter: object = {}): Promise<any> =>
      ListTasksResponse.toJSON(await client.listTasks(ListTasksRequest.fromJSON(filter))),
  }
}

export async function startBridged(script?: Script, setup: Setup = {}) {
  const pair = await startPair(script, { bridges: ['a2a'], ...setup })
  return { ...pair, client: await connect(pair.gateway.url) }
}

/** Posts a body as it is, for what the official client would never send. */
export async function post(url: string, body: unknown, headers: object = {}) {
  const response = await fetch(`${url}/a2a/worker`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'a2a-version': '1.0', ...headers },
    body: typeof body === 'string' ? body : JSON.stringify(body),
  })
  return { status: response.status, body: (await response.json()) as any }
}

export const sending = (parts: unknown[] = [{ text: 'Hi' }]) => ({
  jsonrpc: '2.0',
  id: 1,
  method: 'SendMessage',
  params: { message: { messageId: randomUUID(), role: 'ROLE_USER', parts } },
})

export async function all(events: AsyncIterable<any>): Promise<any[]> {
  const found = []
  for await (const event of events) found.push(event)
  return found
}

const stateOf = ({ state, message }: any) =>
  [state.replace('TASK_STATE_', ''), ...(message?.parts ?? []).map((one: any) => one.text)].join(
    ' ',
  )

/** One line for each event. `+` appends, `=` replaces, and a full stop marks the last chunk. */
export const outline = (events: any[]) =>
  events.map(({ task, statusUpdate, artifactUpdate }) => {
    if (task) return `task ${stateOf(task.status)}`
    if (statusUpdate) return stateOf(statusUpdate.status)
    const { artifact, append, lastChunk } = artifactUpdate
    const content = JSON.stringify(artifact.parts[0].text ?? artifact.parts[0].data)
    return `${artifact.artifactId} ${append ? '+' : '='} ${content}${lastChunk ? '.' : ''}`
  })
