/** A reply as a list of parts: its text, reasoning and tool calls, in order. */
import type { Part, RunEvent, ToolEvent, ToolPart } from './messages.js'

export const STOPPED = 'The tool call was stopped before it finished.'

/** Changes `parts`, but none of the parts in it, by one more event. */
export function addToParts(parts: Part[], { event, payload }: RunEvent): Part[] {
  if (event === 'paperclip_tool') addTool(parts, payload)
  else if (event === 'delta' && payload.text) {
    const { channel: type = 'text', text } = payload
    const last = parts.at(-1)
    if (last?.type === type) parts[parts.length - 1] = { type, text: last.text + text }
    else parts.push({ type, text })
  }
  return parts
}

const isRunning = (part: Part): part is ToolPart =>
  part.type === 'tool' && part.status === 'running'

/** Some models give every call the same id, so an event belongs to the latest call that is running. */
function addTool(parts: Part[], { id, name, status, input, output, error }: ToolEvent): void {
  const at = parts.findLastIndex((part) => isRunning(part) && part.id === id)
  const said = Object.entries({ id, name, status, input, output, error })
  const fields = Object.fromEntries(said.filter(([, value]) => value !== undefined))
  parts[at < 0 ? parts.length : at] = { ...parts[at], type: 'tool', ...fields } as ToolPart
}

/** For a run that has ended, in which no tool can still be running. */
export const stopTools = (parts: readonly Part[]): readonly Part[] =>
  parts.some(isRunning)
    ? parts.map((part) => (isRunning(part) ? { ...part, status: 'failed', error: STOPPED } : part))
    : parts

/** A completed turn that streamed no text has its result's `text` as its reply. */
export function withResultText(parts: readonly Part[], data: unknown): readonly Part[] {
  const text = (data as { text?: unknown } | null | undefined)?.text ?? data
  const isSilent = !parts.some(({ type }) => type === 'text')
  return isSilent && text && typeof text === 'string' ? [...parts, { type: 'text', text }] : parts
}
