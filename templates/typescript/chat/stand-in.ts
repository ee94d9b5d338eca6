// Answers until you set MODEL_URL: it calls the tool, and repeats the result. Delete it then.
import { simulateReadableStream, type LanguageModel } from 'ai'

type Model = Extract<LanguageModel, { specificationVersion: 'v3' }>
type Stream = Awaited<ReturnType<Model['doStream']>>['stream']
type Chunk = Stream extends ReadableStream<infer Each> ? Each : never

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
}

const callTool = (toolCallId: string): Chunk[] => [
  { type: 'tool-call', toolCallId, toolName: 'current_time', input: '{"time_zone":"UTC"}' },
  { type: 'finish', finishReason: { unified: 'tool-calls', raw: undefined }, usage },
]

const say = (text: string): Chunk[] => [
  { type: 'text-start', id: 'text' },
  ...text.split(/(?<= )/).map((delta): Chunk => ({ type: 'text-delta', id: 'text', delta })),
  { type: 'text-end', id: 'text' },
  { type: 'finish', finishReason: { unified: 'stop', raw: undefined }, usage },
]

export const standIn: Model = {
  specificationVersion: 'v3',
  provider: 'template',
  modelId: 'stand-in',
  supportedUrls: {},
  doGenerate: () => Promise.reject(new Error('The stand-in only streams.')),
  async doStream({ prompt }) {
    const last = prompt.at(-1)
    const result = last?.role === 'tool' && last.content.find((part) => part.type === 'tool-result')
    const chunks = result
      ? say(
          `In UTC it is ${'value' in result.output ? result.output.value : 'unknown'}. I am a stand-in, and the time is all that I know. For a real model, start again with MODEL_URL set to an OpenAI-compatible server.`,
        )
      : callTool(`call-${prompt.length}`)
    return { stream: simulateReadableStream({ chunks, chunkDelayInMs: 30 }) }
  },
}
