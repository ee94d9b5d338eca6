import type { UIMessageChunk } from 'ai'
import type { ToolEvent } from '../../protocol/messages.js'
import { STOPPED } from '../../protocol/parts.js'

/** The agent runs its tools, so the SDK must neither call `onToolCall` nor send their results on. */
export const BY_AGENT = { providerExecuted: true } as const

/** The SDK keeps one part for each id, and some models give every call the same one. */
export function uniqueIds(): (id: string) => string {
  const uses = new Map<string, number>()
  return (id) => {
    const use = (uses.get(id) ?? 0) + 1
    uses.set(id, use)
    return use === 1 ? id : `${id}#${use}`
  }
}

/** Turns the tool calls of one run into the SDK's tool parts. */
export function toolWriter() {
  const unique = uniqueIds()
  /** From the agent's id of a call to its part's. */
  const running = new Map<string, string>()
  let shown: string[] = []

  const failed = (toolCallId: string, errorText: string) =>
    ({ type: 'tool-output-error', toolCallId, errorText, ...BY_AGENT }) as const

  return {
    isRunning: (id: string) => running.has(id),

    *write({ id, name, status, input = {}, output = null, error }: ToolEvent) {
      let toolCallId = running.get(id)
      if (toolCallId === undefined) {
        running.set(id, (toolCallId = unique(id)))
        shown.push(toolCallId)
        yield { type: 'tool-input-available', toolCallId, toolName: name, input, ...BY_AGENT }
      }
      if (status === 'running') return
      running.delete(id)
      yield status === 'completed'
        ? { type: 'tool-output-available', toolCallId, output, ...BY_AGENT }
        : failed(toolCallId, error ?? 'The tool call failed.')
    },

    /** Fails the calls that still run, or with a `notice`, all those of the attempt. */
    endAttempt(notice?: string) {
      const ids = notice ? shown : [...running.values()]
      shown = []
      running.clear()
      return ids.map((id) => failed(id, notice ?? STOPPED))
    },
  } satisfies Record<string, (...given: never[]) => boolean | Iterable<UIMessageChunk>>
}
