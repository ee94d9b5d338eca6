import type { Agent } from '../agent/create-agent.js'
import { parseDraft } from '../client/draft.js'
import type { ActionName, Contract, EventsOf, InputOf, OutputOf } from '../protocol/contract.js'
import { errorPayload } from '../protocol/failures.js'
import type { FileReference } from '../protocol/file-reference.js'
import { fold, initialSummary } from '../protocol/fold.js'
import type {
  EventPayload,
  Failure,
  JsonObject,
  Part,
  Question,
  ResponsePayload,
  ResultPayload,
  RunEvent,
  StoredStep,
  Usage,
} from '../protocol/messages.js'
import { MemoryFiles } from './memory-files.js'
import type { OnCall } from './scripted-call.js'
import { StandInGateway } from './stand-in-gateway.js'

export interface RunActionOptions<Event = RunEvent> {
  /** The handler's `run.context`. */
  context?: JsonObject
  /** The handler's `run.attempt`. Default: 1. */
  attempt?: number
  /** Cancels the run. */
  signal?: AbortSignal
  /** Sees each event as it arrives. If this throws, the run is cancelled and `runAction` rejects. */
  onEvent?: (event: Event) => void
  /** Gives the answer to each `run.ask`: a value, `answerFrom(user_id, value)` or `noAnswer`. */
  onAsk?: (question: Question) => unknown
  /** Gives the `data` of each `run.call`. Throw an `AgentError` to make the child fail. */
  onCall?: OnCall
  /** Runs a durable handler again from the top after each step, so that what is outside one repeats. */
  replay?: boolean
}

export interface ActionOutcome<Data = unknown, Event = RunEvent<Data>> {
  /** The journal, as a caller would receive it. It is empty if the request was refused. */
  events: Event[]
  /** The `delta` events of the `text` channel, joined. */
  text: string
  /** The text, reasoning and tool calls, in order. */
  parts: readonly Part[]
  /** The sum of what the handler gave to `run.usage`, if it gave any. */
  usage?: Usage
  /** What the handler gave to `run.draft`, parsed as far as it goes. */
  draft?: unknown
  response: ResponsePayload<Data>
  /** A durable run's steps, sleeps, questions and calls, in the order in which they ended. */
  steps: StoredStep[]
  /** Gives the content of a file that the handler saved. */
  open: (file: FileReference) => Promise<Response>
}

type EventOf<C extends Contract, A extends ActionName<C>> = RunEvent<OutputOf<C, A>, EventsOf<C, A>>

/**
 * Makes one attempt at an action in this process, with the checks and the JSON of a real run.
 * Sleeps are skipped, and files are kept in memory. A run that fails resolves too, with a response whose status is `error`.
 */
export function runAction<C extends Contract, A extends ActionName<C>>(
  agent: Agent<C>,
  action: A,
  input: InputOf<C, A>,
  options?: RunActionOptions<EventOf<C, A>>,
): Promise<ActionOutcome<OutputOf<C, A>, EventOf<C, A>>>
export async function runAction(
  agent: Agent,
  action: string,
  input: unknown,
  options: RunActionOptions = {},
): Promise<ActionOutcome> {
  const { signal, onEvent } = options
  const files = new MemoryFiles()
  const attached = files.attach(input)
  const sent = attached === input ? input : await attached
  const gateway = new StandInGateway(agent, action, sent, options, files)
  const { paperclip_id, cancel } = gateway
  const began = performance.now()
  const metadata = () => ({
    agent_version: agent.contract.version,
    execution_time_ms: Math.round(performance.now() - began),
    paperclip_id,
  })

  const events: RunEvent[] = []
  let summary = initialSummary(paperclip_id)
  let response: ResponsePayload | undefined
  if (signal?.aborted) cancel()
  signal?.addEventListener('abort', cancel)
  try {
    for await (const news of gateway.run()) {
      if ('refused' in news) {
        response = errorPayload(news.refused, metadata())
        break
      }
      const timestamp = new Date().toISOString()
      const event = { ...news.event, seq: events.length + 1, timestamp } as EventPayload
      if (event.event === 'completed') {
        const result = event.payload as Partial<ResultPayload>
        const merged = { ...result.metadata, ...metadata() }
        response = { status: 'success', ...result, metadata: merged } as ResultPayload
        event.payload = response
      } else if (event.event === 'failed') {
        const { step, ...failed } = event.payload as Failure & { step?: unknown }
        event.payload = failed
        response = errorPayload(failed, metadata())
        if (signal?.aborted && response.metadata.code === 'cancelled') {
          Object.assign(event, { event: 'cancelled', payload: {} })
        }
      }
      const seen = event as RunEvent
      summary = fold(summary, seen)
      events.push(seen)
      onEvent?.(seen)
      if (response) break
    }
    const { text, parts, usage, draft_text } = summary
    const optional = {
      ...(usage && { usage }),
      ...(draft_text && { draft: parseDraft(draft_text) }),
    }
    const { get: open } = files.forCaller
    return { events, text, parts, ...optional, response: response!, steps: gateway.steps, open }
  } finally {
    signal?.removeEventListener('abort', cancel)
    cancel()
  }
}
