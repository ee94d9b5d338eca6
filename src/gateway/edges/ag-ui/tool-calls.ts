/** A run's tool calls, as AG-UI's events and messages. */
import {
  EventType,
  type AGUIEvent,
  type Message,
  type ToolCall,
  type ToolMessage,
} from '@ag-ui/core'
import type { ToolEvent } from '../../../protocol/messages.js'
import { STOPPED } from '../../../protocol/parts.js'
import { toolResult } from '../../runs/conversations/chat-messages.js'

export interface ToolCallAndResult {
  call: ToolCall
  /** The id of the message that holds its result. */
  resultId: string
  result?: ToolMessage
}

/** The calls of one attempt. */
export class ToolCalls {
  /** A client takes an id that its thread already has for the same call, and many models reuse ids. */
  readonly #taken: Set<string>
  /** By the agent's id. */
  readonly #running = new Map<string, ToolCallAndResult>()

  constructor(earlier: readonly Message[]) {
    const calls = earlier.flatMap((one) => (one.role === 'assistant' && one.toolCalls) || [])
    this.#taken = new Set(calls.map(({ id }) => id))
  }

  isRunning(id: string): boolean {
    return this.#running.has(id)
  }

  begin(run: string, seq: number, { id, name, input }: ToolEvent): ToolCallAndResult {
    let free = id
    for (let n = seq; this.#taken.has(free); n++) free = `${id}_${n}`
    const called: ToolCallAndResult = {
      call: {
        id: free,
        type: 'function',
        function: { name, arguments: JSON.stringify(input ?? {}) },
      },
      resultId: `${run}:${seq}:result`,
    }
    this.#taken.add(free)
    this.#running.set(id, called)
    return called
  }

  end(ending: Omit<ToolEvent, 'name'>): AGUIEvent {
    const called = this.#running.get(ending.id)!
    this.#running.delete(ending.id)
    const result = {
      role: 'tool' as const,
      toolCallId: called.call.id,
      content: toolResult(ending),
    }
    called.result = { id: called.resultId, ...result }
    return { type: EventType.TOOL_CALL_RESULT, messageId: called.resultId, ...result }
  }

  /** A client would take a call with no result for one that it should run itself. */
  stop(): AGUIEvent[] {
    return [...this.#running.keys()].map((id) => this.end({ id, status: 'failed', error: STOPPED }))
  }
}

export function toolCallEvents({ call }: ToolCallAndResult, parentMessageId: string): AGUIEvent[] {
  const { id: toolCallId, function: called } = call
  return [
    { type: EventType.TOOL_CALL_START, toolCallId, toolCallName: called.name, parentMessageId },
    { type: EventType.TOOL_CALL_ARGS, toolCallId, delta: called.arguments },
    { type: EventType.TOOL_CALL_END, toolCallId },
  ]
}
