/** Reads a streamed chat completion, in the shapes that vLLM, Ollama and llama.cpp give it. */
import { z } from 'zod'
import { clip } from '../../../protocol/json.js'
import { eventsOf } from '../foreign/event-stream.js'
import { parseReply, type Reply } from '../foreign/http-calls.js'
import { Lost, Reported, tooLarge, type Job } from '../foreign/service.js'
import { ThinkingSplitter, type Channel } from './thinking.js'

const piece = z.string().nullish()
const tokens = z.int().optional().catch(undefined)
const usage = z.object({ prompt_tokens: tokens, completion_tokens: tokens, total_tokens: tokens })
const delta = z.object({ content: piece, reasoning: piece, reasoning_content: piece })
const chunk = z.object({
  error: z.unknown().optional(),
  usage: usage.nullish(),
  choices: z.array(z.object({ delta: delta.nullish(), finish_reason: piece })).nullish(),
})

export interface Completion {
  text: string
  finish_reason: string
  usage: z.output<typeof usage> | null
}

/** Emits each `delta`. Resolves only if the model finished and no error came. */
export async function readCompletion(
  job: Job,
  reply: Reply,
  maxBytes: number,
): Promise<Completion> {
  const result: Completion = { text: '', finish_reason: '', usage: null }
  let size = 0
  const write = (text: string, channel: Channel): void => {
    if (!text) return
    if (channel === 'reasoning') return job.emit('delta', { text, channel })
    if ((size += Buffer.byteLength(text)) > maxBytes) throw tooLarge(maxBytes)
    result.text += text
    job.emit('delta', { text })
  }
  const content = new ThinkingSplitter(write)

  for await (const event of eventsOf(reply, maxBytes)) {
    const data = event.data.trim()
    if (!data) continue
    if (data === '[DONE]') break
    const read = chunk.safeParse(parseReply(data)).data
    if (!read) {
      const what = 'sent something other than a chat completion'
      throw new Lost({ how: 'garbled', what, cause: clip(data) })
    }
    const { delta, finish_reason } = read.choices?.[0] ?? {}
    if (read.error || finish_reason === 'error' || finish_reason === 'abort') {
      const error = 'The model server failed in the middle of its reply.'
      throw new Reported({ error, retryable: true }, data)
    }
    write(delta?.reasoning || delta?.reasoning_content || '', 'reasoning')
    content.feed(delta?.content ?? '')
    if (finish_reason) result.finish_reason = finish_reason
    if (read.usage) result.usage = read.usage
  }
  // This is all that Ollama shows of an error.
  if (!result.finish_reason) throw new Lost({ how: 'broken', what: 'stopped before it finished' })
  content.flush()
  return result
}
