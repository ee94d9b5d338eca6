/** Good replies of each kind of back end. `$ID` is the run's id, and `"#RPC"` that of a request. */
import { envelope } from '../support/caller.js'

const data = { text: 'Done', items: [{ n: 1 }], more: { a: null } }
const schema = {
  type: 'object',
  properties: { text: { type: 'string', pattern: '^\\w*$', maxLength: 99 }, kind: { enum: ['a'] } },
  required: ['text'],
}
const input = { type: 'object', properties: { messages: { type: 'array', items: {} } } }

export const contract = {
  agent_id: 'worker',
  version: '1',
  description: 'Works',
  actions: { chat: { idempotent: false, input, output: schema, events: { found: schema } } },
}

const failure = {
  code: 'agent_error',
  error: 'No luck',
  retryable: false,
  retry_strategy: { type: 'none' },
  details: [{ path: '/a', message: 'is wrong' }],
}
const ids = { paperclip_id: '$ID', attempt: 1 }
const event = (event: string, payload: object) => envelope('event', { ...ids, event, payload })

export const native = {
  completed: event('completed', { data, status: 'success', metadata: { a: 1 } }),
  handshake: envelope('handshake', { ...ids, status: 'accepted', agent_version: '1' }),
  started: event('started', {}),
  progress: event('progress', { percent: 5, message: 'Busy' }),
  batch: [event('delta', { text: 'Do', channel: 'text' }), event('found', data)],
  question: event('input_required', { question_id: 'q1', question: 'Which?', schema }),
  failed: event('failed', failure),
}

export const oneZero = {
  completed: envelope('response', { status: 'success', data, metadata: { a: 1 } }, '1.0'),
  failed: envelope('response', { status: 'error', data: null, metadata: failure }, '1.0'),
}
export const oneZeroLines = {
  ...oneZero,
  progress: envelope('event', { event: 'progress', payload: { percent: 5 } }, '1.0'),
}

const flatError = { type: 'agent_error', message: 'No luck', retryable: false }
export const flat = {
  completed: { status: 'success', data },
  failed: { status: 'error', error: flatError },
}
export const flatLines = {
  completed: { type: 'result', requestId: 'req_$ID', payload: data },
  failed: { type: 'error', payload: flatError },
  progress: { type: 'progress', payload: { percent: 5, message: 'Busy' } },
}

export const rest = { completed: { result: data }, failed: { error: flatError } }

const choice = (delta: object, finish_reason: string | null) => ({
  choices: [{ index: 0, delta, finish_reason }],
})
export const openai = {
  completed: { ...choice({ content: 'Done' }, 'stop'), usage: { total_tokens: 3 } },
  progress: choice({ role: 'assistant', content: '<think>a</think>', reasoning: 'b' }, null),
  parts: choice({ content: [{ type: 'text', text: 'a' }], refusal: null }, null),
  failed: { error: { message: 'No luck', type: 'server_error', code: null } },
}

const result = (result: object) => ({ jsonrpc: '2.0', id: '#RPC', result })
const rpcError = { jsonrpc: '2.0', id: '#RPC', error: { code: -32000, message: 'No', data } }
const form = { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] }

export const mcp = {
  completed: result({
    content: [
      { type: 'text', text: 'Done', annotations: { audience: ['user'] } },
      { type: 'image', data: 'AAAA', mimeType: 'image/png' },
    ],
    structuredContent: data,
  }),
  failed: rpcError,
  progress: {
    jsonrpc: '2.0',
    method: 'notifications/progress',
    params: { progressToken: '#TOKEN', progress: 1, total: 2, message: 'Busy' },
  },
  question: {
    jsonrpc: '2.0',
    id: 'q',
    method: 'elicitation/create',
    params: { message: 'Which?', requestedSchema: form },
  },
}
export const mcpOpening = {
  tools: result({
    tools: [
      { name: 'chat', inputSchema: input, outputSchema: schema, annotations: { title: 'a' } },
    ],
  }),
  initialize: result({
    protocolVersion: '2025-11-25',
    capabilities: { tools: {}, experimental: { a: {} } },
    serverInfo: { name: 'fuzz', version: '1', icons: [{ src: 'data:,' }] },
  }),
}

const parts = [{ text: 'Done' }, { data }, { raw: 'AAAA', filename: 'a', mediaType: 'image/png' }]
const artifact = { artifactId: 'a', name: 'a', parts, metadata: { a: 1 } }
const status = (state: string) => ({
  state: `TASK_STATE_${state}`,
  message: { messageId: 'm', role: 'ROLE_AGENT', parts: [{ text: 'Done' }] },
})
const task = { taskId: 't', contextId: 'c' }
const endedTask = { id: 't', contextId: 'c', status: status('COMPLETED'), artifacts: [artifact] }

export const a2a = {
  completed: result({ task: endedTask }),
  started: result({ task: { id: 't', contextId: 'c', status: status('WORKING') } }),
  progress: result({ artifactUpdate: { ...task, artifact, append: false, lastChunk: true } }),
  failed: result({ statusUpdate: { ...task, status: status('FAILED') } }),
  error: rpcError,
}
export const a2aSnapshot = result(endedTask)
export const a2aCard = {
  name: 'fuzz',
  version: '1',
  description: 'Works',
  supportedInterfaces: [{ url: '$URL', protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  capabilities: { streaming: true },
  defaultInputModes: ['text/plain'],
  skills: [{ id: 'work', name: 'Work', description: 'Works', tags: ['a'] }],
}

const res = (payload: object) => ({ type: 'res', id: '#RPC', ok: true, payload })
const heard = (stream: string, data: object) => ({
  type: 'event',
  event: 'agent',
  payload: { runId: '$ID', stream, data },
})
const meta = { finalAssistantVisibleText: 'Done', agentMeta: { usage: { input: 1, total: 2 } } }

export const openclaw = {
  completed: res({ status: 'ok', result: { meta } }),
  started: res({ status: 'accepted' }),
  progress: heard('assistant', { text: 'Do', itemId: 'i' }),
  tool: heard('tool', { phase: 'start', toolCallId: 't', name: 'read', args: data }),
  fault: heard('lifecycle', { errorObservation: { failoverReason: 'auth' } }),
  failed: { type: 'res', id: '#RPC', ok: false, error: { code: 'UNAVAILABLE', message: 'No' } },
}
export const openclawOpening = {
  hello: res({ server: { bootId: 'b' }, policy: { tickIntervalMs: 3.6e6, maxPayload: 1e7 } }),
  challenge: { type: 'event', event: 'connect.challenge', payload: { nonce: 'n', ts: 1 } },
}
export const openclawTool = {
  completed: { ok: true, result: { content: [{ type: 'text', text: 'Done' }], details: data } },
}
