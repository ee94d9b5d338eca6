/** Good messages for each edge. `$NEW` is a new UUID, and `$ASKED` a run with an open question. */
import { envelope, request } from '../support/caller.js'
import { CHANNEL, SENDER, TENANT, THREAD } from '../transports/teams-rig.js'
import { rpc } from './fuzz.js'

const input = { text: 'Hello', items: [{ n: 1 }], more: { a: null } }
const context = { session_id: 's', user_id: 'u', debug: true }
const meta = { timeout_ms: 60_000, priority: 'high', on_disconnect: 'cancel' }

export const requests = {
  request: request({ paperclip_id: 'pc-$NEW', input, context, meta }),
  '1.0 request': request({ input, context }, '1.0'),
}

export const envelopes = {
  ...requests,
  answer: envelope('answer', { paperclip_id: '$ASKED', question_id: 'q1', value: input }),
  cancel: envelope('cancel', { paperclip_id: '$ASKED', reason: 'No need' }),
}

export const watch = envelope('watch', { paperclip_id: '$ASKED', after: 1 })

export const flat = {
  request: {
    version: 'v1.3.0',
    requestId: 'req_$NEW',
    action: 'work',
    payload: input,
    meta: { timeoutMs: 60_000, priority: 'low', userId: 'u' },
    stream: false,
  },
}

export const queries = {
  runs: { agent_id: 'worker', status: 'completed', user_id: 'u', session_id: 's', limit: '2' },
  'runs?': { cursor: '$CURSOR', parent_id: '$ASKED' },
  'runs/$ASKED': { include: 'input' },
}

const clientInfo = { name: 'fuzz', version: '1', icons: [{ src: 'data:,', sizes: ['any'] }] }
const capabilities = { elicitation: { form: {} }, experimental: { a: {} } }
const accepted = { action: 'accept', content: { answer: '{"a":[1]}' } }

export const mcp = {
  call: rpc('tools/call', { name: 'worker__work', arguments: input, _meta: { progressToken: 1 } }),
  initialize: rpc('initialize', { protocolVersion: '2025-11-25', capabilities, clientInfo }),
  list: rpc('tools/list', { cursor: '' }),
  answer: { jsonrpc: '2.0', id: '$ASKED:2', result: accepted },
  cancel: { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } },
}

const _meta = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientInfo': clientInfo,
  'io.modelcontextprotocol/clientCapabilities': capabilities,
}

export const modernMcp = {
  work: rpc('tools/call', { name: 'worker__work', arguments: input, _meta }),
  ask: rpc('tools/call', {
    name: 'worker__ask',
    requestState: '$ASKED:2',
    inputResponses: { q1: accepted },
    _meta,
  }),
}

const message = {
  messageId: '$NEW',
  contextId: 'c',
  role: 'ROLE_USER',
  parts: [{ text: 'Hello', mediaType: 'text/plain', metadata: { a: 1 } }, { data: input }],
  metadata: { skill: 'work' },
  extensions: ['a'],
  referenceTaskIds: ['b'],
}
const configuration = { acceptedOutputModes: ['text/plain'], historyLength: 0 }

export const a2a = {
  send: rpc('SendMessage', { message, configuration, metadata: { a: 1 }, tenant: '' }),
  stream: rpc('SendStreamingMessage', { message }),
  answer: rpc('SendMessage', {
    message: { messageId: '$NEW', taskId: '$ASKED', parts: [{ text: '{"a":[1]}' }] },
    metadata: { question_id: 'q1' },
  }),
  get: rpc('GetTask', { id: '$ASKED', historyLength: 1 }),
  cancel: rpc('CancelTask', { id: '$ASKED', metadata: { a: 1 } }),
  list: rpc('ListTasks', {
    contextId: 'c',
    status: 'TASK_STATE_COMPLETED',
    pageSize: 1,
    pageToken: '',
    includeArtifacts: true,
  }),
}

const image = { type: 'image', source: { type: 'data', mimeType: 'image/png', value: 'AAAA' } }
const toolCall = { id: 't', type: 'function', function: { name: 'f', arguments: '{}' } }

export const agUi = {
  run: {
    threadId: 't',
    runId: '$NEW',
    state: { a: [1] },
    messages: [
      { id: '1', role: 'system', content: 'Be brief', metadata: { a: 1 } },
      { id: '2', role: 'assistant', content: 'Hi', toolCalls: [toolCall] },
      { id: '3', role: 'user', name: 'Ada', content: [{ type: 'text', text: 'Hello' }, image] },
    ],
    tools: [{ name: 'f', description: 'F', parameters: { type: 'object' } }],
    context: [{ description: 'd', value: 'v' }],
    forwardedProps: { a: 1 },
  },
  resume: {
    threadId: 't',
    runId: '$NEW',
    messages: [{ id: '1', role: 'user', content: 'Hello' }],
    resume: [{ interruptId: '$ASKED:2:1', status: 'resolved', payload: input }],
  },
}

export const teams = {
  message: {
    type: 'message',
    id: '$NEW',
    channelId: 'msteams',
    serviceUrl: '$SERVICE',
    text: '<at>Paperclip</at> Hello',
    from: { id: '29:sender', aadObjectId: SENDER },
    recipient: { id: '28:bot' },
    conversation: { id: THREAD, tenantId: TENANT },
    channelData: { channel: { id: CHANNEL }, tenant: { id: TENANT } },
    entities: [{ type: 'mention', text: '<at>Paperclip</at>', mentioned: { id: '28:bot' } }],
  },
}
