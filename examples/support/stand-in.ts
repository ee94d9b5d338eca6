/** Rules in the shape of an AI SDK model, so that the demo needs no model server. */
import { randomUUID } from 'node:crypto'
import { simulateReadableStream, type LanguageModel } from 'ai'
import { replyTo } from './rules.js'

type Model = Extract<LanguageModel, { specificationVersion: 'v3' }>
export type Prompt = Parameters<Model['doStream']>[0]['prompt']
type Stream = Awaited<ReturnType<Model['doStream']>>['stream']
type Chunk = Stream extends ReadableStream<infer Each> ? Each : never

const WORD_MS = 30

/** A rough count: a token is about four characters. */
const tokensIn = (value: unknown) => Math.ceil(JSON.stringify(value).length / 4)

export const standIn: Model = {
  specificationVersion: 'v3',
  provider: 'demo',
  modelId: 'stand-in',
  supportedUrls: {},
  doGenerate: () => Promise.reject(new Error('The stand-in only streams. Use streamText.')),
  async doStream({ prompt }) {
    const reply = replyTo(prompt)
    const { text, call } = reply
    const id = randomUUID()
    const chunks: Chunk[] = [
      { type: 'text-start', id },
      ...text.split(/(?<=\s)/).map((delta): Chunk => ({ type: 'text-delta', id, delta })),
      { type: 'text-end', id },
    ]
    if (call) {
      const input = JSON.stringify({ order_id: call.order_id })
      chunks.push({ type: 'tool-call', toolCallId: id, toolName: call.tool, input })
    }
    const [read, written] = [tokensIn(prompt), tokensIn(reply)]
    chunks.push({
      type: 'finish',
      finishReason: { unified: call ? 'tool-calls' : 'stop', raw: undefined },
      usage: {
        inputTokens: { total: read, noCache: read, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: written, text: written, reasoning: 0 },
      },
    })
    return { stream: simulateReadableStream({ chunks, chunkDelayInMs: WORD_MS }) }
  },
}
