/** Applies `experimental_transform`, such as `smoothStream`, to a model's text before readers see it. */
import type { Options, StreamPart } from './sdk.js'

const isText = ({ type }: StreamPart): boolean => /^(text|reasoning)-/.test(type)

export function transformText(
  source: ReadableStream<StreamPart>,
  { experimental_transform = [], tools }: Options,
): ReadableStream<StreamPart> {
  const transforms = [experimental_transform].flat()
  if (transforms.length === 0) return source
  let stopStream!: () => void
  // A transform knows the parts of `streamText`, not a provider's, so other parts than text pass
  // through it inside a `raw` part. Each of those makes it flush its text, so the provider's own
  // raw chunks, which are many, wait here and go with the next one.
  const others: StreamPart[] = []
  const wrap = new TransformStream<StreamPart, StreamPart>({
    start: (controller) => void (stopStream = () => controller.terminate()),
    transform(part, controller) {
      const { delta, ...rest } = part
      if (isText(part))
        return controller.enqueue(delta === undefined ? part : { ...rest, text: delta })
      others.push(part)
      if (part.type !== 'raw') controller.enqueue({ type: 'raw', rawValue: others.splice(0) })
    },
  })
  const unwrap = new TransformStream<StreamPart, StreamPart>({
    transform(part, controller) {
      const { text, ...rest } = part
      if (isText(part)) controller.enqueue(text === undefined ? part : { ...rest, delta: text })
      else if (part.type === 'error') controller.enqueue(part)
      else if (part.type === 'raw') {
        for (const other of part.rawValue as StreamPart[]) controller.enqueue(other)
      }
    },
  })
  return transforms
    .reduce(
      (stream, transform) => stream.pipeThrough(transform({ tools, stopStream })),
      source.pipeThrough(wrap),
    )
    .pipeThrough(unwrap)
}
