/** Spans through the OpenTelemetry API, joined across processes by W3C `traceparent` strings. */
import {
  context,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
  trace,
  type Attributes,
  type SpanContext,
} from '@opentelemetry/api'

const TRACEPARENT = /^00-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})$/

export interface TraceSpan {
  /** What the next hop names as its parent. */
  readonly traceparent: string
  /** Runs `work` with this span active, so that the spans it makes are its children. */
  around<Result>(work: () => Result): Result
  setAttributes(attributes: Attributes): void
  /** `code` is that of the failure, if there was one. */
  end(code?: string): void
}

// randomUUID draws on a pool of entropy, which makes it quicker than getRandomValues.
const randomHex = (): string => crypto.randomUUID().replaceAll('-', '')

function parse(traceparent: unknown): SpanContext | undefined {
  const [, traceId, spanId, flags] = TRACEPARENT.exec(String(traceparent)) ?? []
  if (!traceId) return undefined
  return { traceId, spanId: spanId!, traceFlags: parseInt(flags!, 16), isRemote: true }
}

const format = ({ traceId, spanId, traceFlags }: SpanContext): string =>
  `00-${traceId}-${spanId}-${traceFlags.toString(16).padStart(2, '0')}`

/**
 * Starts a span under `parent`, or a new trace. With no OpenTelemetry SDK in the process nothing is
 * recorded, and the trace passes through unbroken.
 */
export function startSpan(
  name: string,
  kind: 'SERVER' | 'CLIENT' | 'INTERNAL',
  parent: unknown,
  attributes: Attributes,
): TraceSpan {
  const remote = parse(parent)
  const under = remote ? trace.setSpanContext(ROOT_CONTEXT, remote) : ROOT_CONTEXT
  const span = trace
    .getTracer('paperclip-protocol')
    .startSpan(name, { kind: SpanKind[kind], attributes }, under)
  const own = span.spanContext()
  return {
    traceparent: trace.isSpanContextValid(own)
      ? format(own)
      : `00-${randomHex()}-${randomHex().slice(16)}-01`,
    around: (work) => context.with(trace.setSpan(under, span), work),
    setAttributes: (more) => void span.setAttributes(more),
    end(code) {
      if (code !== undefined) span.setStatus({ code: SpanStatusCode.ERROR, message: code })
      span.end()
    },
  }
}
