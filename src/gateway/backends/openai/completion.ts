/** Reads a streamed chat completion, in the shapes that local servers and hosted APIs give it. */
import { z } from 'zod'
import { clip, isObject } from '../../../protocol/json.js'
import type { UsageMeter } from '../../../protocol/usage-meter.js'
import { eventsOf } from '../foreign/event-stream.js'
import { parseReply, type Reply } from '../foreign/http-calls.js'
import { Lost, tooLarge, type Job } from '../foreign/service.js'
import { failedMidway, refused } from './failures.js'
import { ThinkingSplitter, type Channel } from './thinking.js'
import { ToolCalls, type ToolCall } from './tool-calls.js'

const piece = z.string().nullish()
const tokens = z.int().optional().catch(undefined)
const usage = z.object({ prompt_tokens: tokens, completion_tokens: tokens, total_tokens: tokens })
// Lists are taken unread, as Zod would list the faults of every item.
const list = z.custom<unknown[]>(Array.isArray)
const delta = z.object({
  content: z.union([piece, list]).optional(),
  reasoning: piece,
  reasoning_content: piece,
  refusal: piece,
  tool_calls: list.optional().catch(undefined),
})
const choice = z.object({ delta: delta.nullish(), finish_reason: piece })
const chunk = z.object({
  error: z.unknown().optional(),
  usage: usage.nullish(),
  choices: list
    .transform((all) => all[0])
    .pipe(choice.optional())
    .nullish(),
})

/** The reasons for finishing that say the server failed, not the model. */
const FAILED = /^(error|abort|aborted|insufficient_system_resource)$/
const MAX_REFUSAL = 4_000

interface Completion {
  text: string
  finish_reason: string
  usage: z.output<typeof usage> | null
  tool_calls?: ToolCall[]
}

interface Reading {
  maxBytes: number
  meter: UsageMeter
  /** Hears each piece of the text. */
  onText?: (text: string) => void
}

/** Emits each `delta`. Resolves only if the model finished and no error came. */
export async function readCompletion(
  job: Job,
  reply: Reply,
  { maxBytes, meter, onText }: Reading,
): Promise<Completion> {
  const result: Completion = { text: '', finish_reason: '', usage: null }
  let size = 0
  let refusal = ''
  const calls = new ToolCalls()
  const grow = (bytes: number): void => {
    if ((size += bytes) > maxBytes) throw tooLarge(maxBytes)
  }
  const write = (text: string, channel: Channel): void => {
    if (!text) return
    if (channel === 'reasoning') return job.emit('delta', { text, channel })
    grow(Buffer.byteLength(text))
    result.text += text
    job.emit('delta', { text })
    onText?.(text)
  }
  const content = new ThinkingSplitter(write)

  for await (const event of eventsOf(reply, maxBytes)) {
    const data = event.data.trim()
    if (!data) continue
    if (data === '[DONE]') break
    const sent = parseReply(data)
    const read = chunk.safeParse(sent).data
    if (!read) {
      const what = 'sent something other than a chat completion'
      throw new Lost({ how: 'garbled', what, cause: clip(data) })
    }
    const { delta, finish_reason } = read.choices ?? {}
    const failure = FAILED.exec(finish_reason ?? '')?.[0]
    meter.readChunk(sent)
    if (read.error || failure) throw failedMidway(read.error, failure, data)
    write(delta?.reasoning || delta?.reasoning_content || thinkingIn(delta?.content), 'reasoning')
    content.feed(textIn(delta?.content))
    for (const piece of delta?.tool_calls ?? []) grow(calls.add(piece))
    if (refusal.length < MAX_REFUSAL) refusal += delta?.refusal ?? ''
    if (finish_reason) result.finish_reason = finish_reason
    if (read.usage) result.usage = read.usage
  }
  if (refusal.trim()) throw refused(refusal)
  // This is all that Ollama shows of an error.
  if (!result.finish_reason) throw new Lost({ how: 'broken', what: 'stopped before it finished' })
  content.flush()
  const tool_calls = calls.report(job)
  return tool_calls.length > 0 ? { ...result, tool_calls } : result
}

/** Mistral gives `content` as a list of parts, of which those of thinking hold lists of their own. */
function textIn(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === 'string' ? content : ''
  const texts = content.filter(isObject).filter(({ type = 'text' }) => type === 'text')
  return texts.map(({ text }) => (typeof text === 'string' ? text : '')).join('')
}

function thinkingIn(content: unknown): string {
  const parts = Array.isArray(content) ? content.filter(isObject) : []
  return parts.map(({ thinking }) => textIn(thinking)).join('')
}
