/** A journal's events, as AG-UI's. */
import { EventType, type AGUIEvent, type RunAgentInput, type RunFinishedEvent } from '@ag-ui/core'
import type { Failure, RunEvent } from '../../../protocol/messages.js'
import type { Transcript } from './transcript.js'

export const custom = (name: string, value: unknown): AGUIEvent => ({
  type: EventType.CUSTOM,
  name,
  value,
})

export function finished(
  { threadId, runId }: RunAgentInput,
  fields: Pick<RunFinishedEvent, 'outcome' | 'result' | 'metadata'>,
): AGUIEvent {
  return { type: EventType.RUN_FINISHED, threadId, runId, ...fields }
}

export function failed({ code, error, retryable, traceback_id, details }: Failure): AGUIEvent {
  return {
    type: EventType.RUN_ERROR,
    code,
    // Most clients show the message and nothing else.
    message: `${error} (${[code, traceback_id].filter(Boolean).join(', ')})`,
    metadata: { paperclip: { retryable, traceback_id, details } },
  }
}

/** Leaves it to the caller to end the stream at a question, which may have been answered since. */
export function translate(
  input: RunAgentInput,
  transcript: Transcript,
  { event, payload, seq }: RunEvent,
): AGUIEvent[] {
  switch (event) {
    case 'started':
    case 'answered':
    case 'paperclip_question_closed':
    case 'paperclip_step':
    case 'paperclip_usage':
      return []
    case 'paperclip_tool':
      return transcript.tool(seq, payload)
    case 'delta':
      return transcript[payload.channel ?? 'text'](seq, payload.text)
    case 'input_required':
      return [...transcript.close(), ...(payload.scope ? [custom(event, payload)] : [])]
    case 'retrying':
      return [...transcript.withdraw(), custom(event, payload)]
    case 'completed': {
      const { data, status, metadata } = payload
      const ending = finished(input, {
        outcome: { type: 'success' },
        result: data ?? undefined,
        metadata: { paperclip: { ...metadata, status } },
      })
      return [
        ...transcript.stopTools(),
        ...transcript.result(seq, data),
        ...transcript.close(),
        ending,
      ]
    }
    case 'failed':
      return [...transcript.stopTools(), ...transcript.close(), failed(payload)]
    case 'cancelled':
      return [
        ...transcript.stopTools(),
        ...transcript.close(),
        finished(input, { outcome: { type: 'cancelled' } }),
      ]
    default:
      return [custom(event, payload)]
  }
}
