/**
 * What each route takes and gives. A new route needs one entry here, under its method and path.
 * Path parameters, sign-in and the form of a failure are filled in from the route itself.
 */
import { MAX_JOURNALS_PER_STREAM } from '../../../../protocol/limits.js'
import type { JsonObject } from '../../../../protocol/messages.js'
import { API } from '../call.js'
import { ref } from './embed.js'

export interface Operation {
  operationId: string
  summary: string
  description?: string
  parameters?: JsonObject[]
  requestBody?: JsonObject
  responses: Record<string, JsonObject>
}

const text = { type: 'string' }
const whole = { type: 'integer', minimum: 0 }
const object = (properties: JsonObject, ...optional: string[]) => ({
  type: 'object',
  properties,
  required: Object.keys(properties).filter((key) => !optional.includes(key)),
})

const parameter =
  (place: string) =>
  (name: string, description: string, schema: object = text) => ({
    name,
    in: place,
    description,
    schema,
  })
const query = parameter('query')
const header = parameter('header')
const paging = (things: string, usual: number) => [
  query('limit', `${things} in a page.`, { ...whole, minimum: 1, maximum: 1000, default: usual }),
  query('cursor', 'The `next_cursor` of the page before.'),
]

const reply = (description: string, schema: object, type = 'application/json') => ({
  description,
  content: { [type]: { schema } },
})
const body = (schema: object) => ({ required: true, content: { 'application/json': { schema } } })
const page = { 200: reply('The page.', text, 'text/html') }
const erased = { 204: { description: 'Erased.' } }
const nothingMore = { description: 'Nothing more will come.' }

// OpenAPI 3.1 cannot give the schema of a stream's items. 3.2 calls it `itemSchema`.
const stream = { 'text/event-stream': { schema: text, 'x-data-schema': ref('GatewayToCaller') } }
const events = { description: 'Server-sent events. Each `data` is an Event.', content: stream }
const pageOrStream = (description: string, page: string, message: string) => ({
  description,
  content: {
    'application/json': { schema: ref(page) },
    'text/event-stream': { schema: text, 'x-data-schema': ref(message) },
  },
})

const flatError = reply(
  'A refusal, or a run that failed.',
  object({
    status: { const: 'error' },
    error: object(
      { type: text, message: text, retryable: { type: 'boolean' }, traceId: text },
      'traceId',
    ),
  }),
)
const whose = query('user_id', "For an admin: another user's conversations.")
const instant = { anyOf: ['date-time', 'date'].map((format) => ({ ...text, format })) }
const period = [
  query('since', 'Only the runs created from this time on.', instant),
  query('until', 'Only the runs created before this time.', instant),
]
const requestId = { type: 'string', pattern: '^req_[\\w-]{8,64}$' }

const schedule = object(
  {
    name: text,
    cron: text,
    timezone: text,
    agent_id: text,
    action: text,
    user_id: text,
    next_tick: { ...text, format: 'date-time' },
    last_run: ref('RunSnapshot'),
  },
  'last_run',
)

const forConsole = (operationId: string, summary: string): Operation => ({
  operationId,
  summary,
  description: 'Private to the console. It may change in any release.',
  responses: { 200: reply('What the console shows.', { type: 'object' }) },
})

const bytes = { '*/*': { schema: { type: 'string', format: 'binary' } } }

/** By tag. The operator's routes are listed at the root, wherever they are served. */
export const OPERATIONS: Record<string, Record<string, Operation>> = {
  Runs: {
    [`POST ${API}`]: {
      operationId: 'sendMessage',
      summary: 'Start, cancel or answer a run',
      description:
        'Every action is called here. A request waits for its response, unless it has `Accept: text/event-stream` or `Prefer: respond-async`.',
      parameters: [
        header('Prefer', 'Reply as soon as the run is stored.', { const: 'respond-async' }),
      ],
      requestBody: body(ref('Message')),
      responses: {
        200: {
          description: "A request's response or stream. For a cancel or an answer, the snapshot.",
          content: { 'application/json': { schema: ref('Reply') }, ...stream },
        },
        202: reply('The run is stored. `Location` is its address.', ref('Handshake')),
      },
    },
    [`GET ${API}/runs`]: {
      operationId: 'listRuns',
      summary: 'List runs',
      parameters: [
        ...['agent_id', 'action', 'status', 'user_id', 'session_id', 'parent_id'].map((name) =>
          query(name, `Only the runs with this \`${name}\`.`),
        ),
        query('conversation_id', 'Only the turns of this conversation.'),
        query('failure_code', 'Only the runs that failed with this code.'),
        query('id_prefix', 'How the id begins: `pc-` and at least 8 more characters.'),
        ...period,
        ...paging('Runs', 50),
      ],
      responses: { 200: reply('Snapshots with no `response`.', ref('RunPage')) },
    },
    [`GET ${API}/runs/:id`]: {
      operationId: 'getRun',
      summary: 'Read a run',
      parameters: [query('include', "Adds the run's input.", { const: 'input' })],
      responses: { 200: reply('Its snapshot.', ref('RunSnapshot')) },
    },
    [`GET ${API}/runs/:id/events`]: {
      operationId: 'watchRun',
      summary: "Stream a run's events",
      parameters: [
        query('after', 'The last `seq` that you have.', whole),
        header('Last-Event-ID', 'The same. It wins over `after`.', whole),
      ],
      responses: { 200: events, 204: nothingMore },
    },
    [`GET ${API}/runs/:id/steps`]: {
      operationId: 'listSteps',
      summary: "Read a durable run's steps",
      description: 'For an admin alone, since results may hold what the user may not see.',
      parameters: paging('Steps', 1000),
      responses: { 200: reply('The steps that have ended.', ref('StepPage')) },
    },
    [`POST ${API}/runs/:id/rerun`]: {
      operationId: 'rerunRun',
      summary: 'Run a failed or cancelled run again',
      description:
        "The new run has the same user and request, and begins with the completed steps. If an admin asks, it has the rights that the first run had, and none of the admin's. To ask again joins it.",
      responses: { 202: reply('The run is stored. `Location` is its address.', ref('Handshake')) },
    },
    [`GET ${API}/questions`]: {
      operationId: 'listQuestions',
      summary: 'List the open questions that you may answer',
      description:
        'With `Accept: text/event-stream`, the page comes at once, and again each time that it changes.',
      parameters: paging('Questions', 50),
      responses: { 200: pageOrStream('The oldest first.', 'QuestionPage', 'Questions') },
    },
    [`GET ${API}/events`]: {
      operationId: 'watchRuns',
      summary: 'Stream the events of many runs',
      description: 'With no `run`, the events of all runs that you may see, from now on.',
      parameters: [
        query('run', 'Each is `{id}:{after}`.', {
          type: 'array',
          items: text,
          maxItems: MAX_JOURNALS_PER_STREAM,
        }),
        query('agent_id', "With no `run`, only this agent's events."),
      ],
      responses: { 200: events, 204: nothingMore },
    },
    [`DELETE ${API}/runs/:id`]: {
      operationId: 'deleteRun',
      summary: 'Cancel and erase a run',
      responses: erased,
    },
    [`DELETE ${API}/runs`]: {
      operationId: 'deleteRunsOfUser',
      summary: "Cancel and erase all of a user's runs",
      parameters: [{ ...query('user_id', 'Whose runs.'), required: true }],
      responses: erased,
    },
    [`GET ${API}/agents`]: {
      operationId: 'listAgents',
      summary: 'Read the contracts',
      responses: {
        200: reply(
          'One for each agent that has given one.',
          object({ agents: { type: 'array', items: ref('Contract') } }),
        ),
      },
    },
  },
  Conversations: {
    [`GET ${API}/conversations`]: {
      operationId: 'listConversations',
      summary: 'List your conversations',
      description:
        'A request with `meta.conversation_id` begins one, or adds a turn. With `Accept: text/event-stream`, this is a stream that names each conversation as it changes.',
      parameters: [...paging('Conversations', 50), whose],
      responses: {
        200: pageOrStream('The latest first.', 'ConversationPage', 'ConversationChanged'),
      },
    },
    [`GET ${API}/conversations/:id`]: {
      operationId: 'getConversation',
      summary: 'Read the turns of a conversation',
      description: 'The page is the end of one branch, and its cursor leads to earlier turns.',
      parameters: [
        query('through', 'A turn that the branch passes. By default, the newest.'),
        ...paging('Turns', 50),
        whose,
      ],
      responses: { 200: reply('The oldest first.', ref('TurnPage')) },
    },
    [`DELETE ${API}/conversations/:id`]: {
      operationId: 'deleteConversation',
      summary: "Cancel a conversation's turns, and erase it",
      parameters: [whose],
      responses: erased,
    },
  },
  Files: {
    [`POST ${API}/files`]: {
      operationId: 'uploadFile',
      summary: 'Store a file',
      description: "The body is the file's own bytes, and `Content-Type` is its type.",
      parameters: [query('name', 'Its name.', { ...text, maxLength: 1024, default: 'file' })],
      requestBody: { required: true, content: bytes },
      responses: {
        201: reply(
          'The reference, to pass as it is in an input or an answer.',
          object({ file_id: text, name: text, type: text, size: whole, sha256: text }),
        ),
      },
    },
    [`GET ${API}/files/:id`]: {
      operationId: 'getFile',
      summary: 'Read a file',
      parameters: [
        header('Range', 'One range, such as `bytes=0-1023`.'),
        header('If-None-Match', 'The `ETag` that you have.'),
      ],
      responses: {
        200: { description: 'The file, as an attachment.', content: bytes },
        206: { description: 'That range of it.', content: bytes },
        304: { description: 'You have it already.' },
      },
    },
    [`DELETE ${API}/files/:id`]: {
      operationId: 'deleteFile',
      summary: 'Erase a file',
      responses: erased,
    },
  },
  Usage: {
    [`GET ${API}/usage`]: {
      operationId: 'getUsage',
      summary: 'Sum the tokens of the runs that you may see',
      parameters: [
        query('by', 'What each total is for.', {
          ...text,
          enum: ['user', 'tenant', 'agent', 'model'],
          default: 'user',
        }),
        ...period,
      ],
      responses: { 200: reply('The largest total first.', ref('UsageReport')) },
    },
  },
  Schedules: {
    [`GET ${API}/schedules`]: {
      operationId: 'listSchedules',
      summary: 'List the schedules, with their next ticks',
      description: 'For an admin alone.',
      responses: {
        200: reply(
          'In the order of the configuration.',
          object({ schedules: { type: 'array', items: schedule } }),
        ),
      },
    },
    [`POST ${API}/schedules/:name/runs`]: {
      operationId: 'fireSchedule',
      summary: "Start a schedule's run now",
      description: 'For an admin alone. While its last run is live, this is a `conflict`.',
      responses: { 202: reply('The run is stored. `Location` is its address.', ref('Handshake')) },
    },
  },
  'Flat dialect': {
    'POST /api/agent/execute': {
      operationId: 'executeFlat',
      summary: 'Run an action on the first agent that has it',
      requestBody: body(ref('FlatRequest')),
      responses: {
        200: reply(
          'The result.',
          object({ status: { const: 'success' }, data: {}, partial: { const: true } }, 'partial'),
        ),
        202: reply('With `stream: true`.', object({ status: { const: 'accepted' }, requestId })),
        default: flatError,
      },
    },
    'GET /api/agent/stream': {
      operationId: 'streamFlat',
      summary: 'Stream a flat request',
      parameters: [
        { ...query('requestId', 'As in the POST.', requestId), required: true },
        query('action', "If given, it must be the request's."),
      ],
      responses: {
        200: reply(
          '`openclaw-progress` events, then `openclaw-result` or `error`.',
          text,
          'text/event-stream',
        ),
        204: nothingMore,
        default: flatError,
      },
    },
  },
  Teams: {
    'POST /api/teams-webhook': {
      operationId: 'postTeamsActivity',
      summary: 'Take an activity from Microsoft Teams',
      description: "It needs the Bot Framework's bearer token, not a user's.",
      requestBody: body({ type: 'object' }),
      responses: { 200: { description: 'Taken. The reply goes to the thread.' } },
    },
  },
  Gateway: {
    'GET /healthz': {
      operationId: 'getHealth',
      summary: 'Whether the process serves',
      responses: { 200: reply('It does.', object({ status: { const: 'ok' } })) },
    },
    'GET /readyz': {
      operationId: 'getReadiness',
      summary: 'Whether the gateway should get traffic',
      responses: { 200: reply('It should. If not, 503.', object({ status: { const: 'ready' } })) },
    },
    'GET /metrics': {
      operationId: 'getMetrics',
      summary: 'Prometheus metrics',
      description: 'With auth on, it needs `server.metrics_token` or an admin.',
      responses: { 200: reply('The metrics.', text, 'text/plain') },
    },
    [`GET ${API}/webhooks`]: {
      operationId: 'listWebhooks',
      summary: 'How many webhooks each receiver has pending, and its last failure',
      description: 'It needs an admin.',
      responses: {
        200: reply(
          'The receivers, in the order of the configuration.',
          object({
            webhooks: {
              type: 'array',
              items: object({
                name: text,
                pending: whole,
                last_failure: { anyOf: [object({ at: text, cause: text }), { type: 'null' }] },
              }),
            },
          }),
        ),
      },
    },
    'GET /openapi.json': {
      operationId: 'getOpenApi',
      summary: 'This document',
      responses: { 200: reply('OpenAPI 3.1.', { type: 'object' }) },
    },
    'GET /docs': { operationId: 'getDocs', summary: 'This document as a page', responses: page },
  },
  Console: {
    'GET /console': { operationId: 'getConsole', summary: 'The console', responses: page },
    [`GET ${API}/console/overview`]: forConsole('getOverview', 'The health of each agent'),
    [`GET ${API}/console/activity`]: forConsole(
      'getActivity',
      'Endings, latency and refusals over time',
    ),
    [`GET ${API}/console/attempts/:id`]: forConsole('getAttempts', "A run's attempts"),
    [`GET ${API}/console/tracebacks/:id`]: forConsole('findTraceback', 'The run of a failure'),
  },
}
