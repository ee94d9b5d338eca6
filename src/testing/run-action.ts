import type { ChildCall } from '../agent/children.js'
import type { Agent } from '../agent/create-agent.js'
import type { ActionName, Contract, EventsOf, InputOf, OutputOf } from '../protocol/contract.js'
import { errorPayload, PaperclipError } from '../protocol/failures.js'
import { fold, initialSummary } from '../protocol/fold.js'
import { findNonJson } from '../protocol/json.js'
import {
  envelope,
  type Envelope,
  type EventPayload,
  type Failure,
  type JsonObject,
  type Question,
  type ResponsePayload,
  type ResultPayload,
  type RunEvent,
} from '../protocol/messages.js'
import { newPaperclipId } from '../protocol/names.js'
import { scriptedCall, type OnCall } from './scripted-call.js'

export interface RunActionOptions<Event = RunEvent> {
  /** The handler's `run.context`. */
  context?: JsonObject
  /** The handler's `run.attempt`. Default: 1. */
  attempt?: number
  /** Cancels the run. */
  signal?: AbortSignal
  /** Sees each event as it arrives. If this throws, the run is cancelled and `runAction` rejects. */
  onEvent?: (event: Event) => void
  /** Gives the answer to each `run.ask`. */
  onAsk?: (question: Question) => unknown
  /** Gives the `data` of each `run.call`. Throw an `AgentError` to make the child fail. */
  onCall?: OnCall
}

export interface ActionOutcome<Data = unknown, Event = RunEvent<Data>> {
  /** The journal, as a caller would receive it. It is empty if the request was refused. */
  events: Event[]
  /** The `delta` events of the `text` channel, joined. */
  text: string
  response: ResponsePayload<Data>
}

type EventOf<C extends Contract, A extends ActionName<C>> = RunEvent<OutputOf<C, A>, EventsOf<C, A>>

/**
 * Makes one attempt at an action in this process, with the checks and the JSON of a real run.
 * A run that fails resolves too, with a response whose status is `error`.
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
  { context, attempt = 1, signal, onEvent, onAsk, onCall }: RunActionOptions = {},
): Promise<ActionOutcome> {
  const dispatcher = agent['~dispatcher']
  const paperclip_id = newPaperclipId()
  const began = performance.now()
  const inbox: Envelope[] = []
  let wake = () => {}
  let mistake: { error: unknown } | undefined

  /** A fault in the test's own script ends the test, whatever the handler would make of it. */
  function giveUp(error: unknown): void {
    mistake ??= { error }
    wake()
  }
  const call = (child: ChildCall) =>
    scriptedCall(child, onCall).catch((error: unknown) => {
      if (!(error instanceof PaperclipError)) giveUp(error)
      throw error
    })
  async function answer(question: Question): Promise<void> {
    if (!onAsk)
      throw new TypeError(`The handler asked "${question.question}". Give runAction an onAsk.`)
    const payload = { question_id: question.question_id, value: await onAsk(question) }
    if (payload.value === undefined)
      throw new TypeError(`onAsk gave no answer to "${question.question}".`)
    inbox.push(envelope('event', { paperclip_id, event: 'answered', payload, attempt }))
    send('answer', payload)
    wake()
  }

  function write(text: string): void {
    for (const line of text.trimEnd().split('\n')) {
      inbox.push(...[JSON.parse(line) as Envelope | Envelope[]].flat())
    }
    wake()
  }
  function send(type: string, fields: JsonObject = {}): void {
    const message = envelope(type, { paperclip_id, attempt, ...fields })
    // What JSON would mangle goes as it is, for the agent to refuse by path.
    const sent: unknown = findNonJson(message) ? message : JSON.parse(JSON.stringify(message))
    dispatcher.receive(sent, {
      shared: false,
      standIn: { call },
      open: (text, then) => (write(text), queueMicrotask(then)),
      write,
      end: write,
    })
  }
  const cancel = () => send('cancel')
  const metadata = () => ({
    agent_version: agent.contract.version,
    execution_time_ms: Math.round(performance.now() - began),
    paperclip_id,
  })

  const events: RunEvent[] = []
  let summary = initialSummary(paperclip_id)
  const outcome = (response: ResponsePayload) => ({ events, text: summary.text, response })
  if (signal?.aborted) cancel()
  signal?.addEventListener('abort', cancel)
  try {
    send('request', { agent_id: agent.contract.agent_id, action, input, context })
    for (;;) {
      if (inbox.length === 0 && !mistake) await new Promise<void>((resolve) => (wake = resolve))
      if (mistake) throw mistake.error
      for (const { type, payload } of inbox.splice(0)) {
        if (type === 'handshake') {
          if (!payload.failure) continue
          return outcome(errorPayload(payload.failure as Failure, metadata()))
        }
        const event = {
          ...payload,
          seq: events.length + 1,
          timestamp: new Date().toISOString(),
        } as EventPayload
        let response: ResponsePayload | undefined
        if (event.event === 'completed') {
          const result = event.payload as Partial<ResultPayload>
          const merged = { ...result.metadata, ...metadata() }
          response = { status: 'success', ...result, metadata: merged } as ResultPayload
          event.payload = response
        } else if (event.event === 'failed') {
          response = errorPayload(event.payload as Failure, metadata())
          if (signal?.aborted && response.metadata.code === 'cancelled') {
            Object.assign(event, { event: 'cancelled', payload: {} })
          }
        }
        const seen = event as RunEvent
        summary = fold(summary, seen)
        events.push(seen)
        onEvent?.(seen)
        if (response) return outcome(response)
        if (seen.event === 'input_required') answer(seen.payload).catch(giveUp)
      }
    }
  } finally {
    signal?.removeEventListener('abort', cancel)
    cancel()
  }
}
