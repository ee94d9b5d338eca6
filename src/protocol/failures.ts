import type { Detail, ErrorPayload, Failure, ResponseMetadata, RetryStrategy } from './messages.js'

/** Which layer failed, and so who can do something about it. */
export type FailureKind =
  'network' | 'timeout' | 'permission' | 'contract' | 'agent' | 'gateway' | 'cancelled'

const CODES = {
  invalid_request: [400, 'contract', false],
  unsupported_version: [400, 'contract', false],
  invalid_payload: [400, 'contract', false],
  unauthorized: [401, 'permission', false],
  forbidden: [403, 'permission', false],
  tool_unavailable: [404, 'contract', false],
  unknown_run: [404, 'contract', false],
  conflict: [409, 'contract', false],
  cancelled: [409, 'cancelled', true],
  too_large: [413, 'contract', false],
  unsupported_media_type: [415, 'contract', false],
  internal: [500, 'gateway', true],
  overloaded: [503, 'gateway', true],
  agent_error: [502, 'agent', false],
  agent_unreachable: [502, 'agent', true],
  rejected: [502, 'agent', false],
  interrupted: [502, 'agent', true],
  invalid_execution_flow: [502, 'agent', false],
  invalid_output: [502, 'contract', false],
  llm_empty_response: [502, 'agent', true],
  handshake_timeout: [504, 'timeout', true],
  timeout: [504, 'timeout', true],
  /** Never on the wire: the client's own code for a gateway that it cannot reach. */
  network_error: [502, 'network', true],
} as const satisfies Record<string, [status: number, kind: FailureKind, retryable: boolean]>

export type FailureCode = keyof typeof CODES

/** An agent's own codes are treated like `agent_error`. */
const traitsOf = (code: string) =>
  CODES[Object.hasOwn(CODES, code) ? (code as FailureCode) : 'agent_error']

export const httpStatusOf = (code: string): number => traitsOf(code)[0]

export interface FailureOptions {
  retryable?: boolean
  retry_strategy?: RetryStrategy
  details?: Detail[]
}

export function failure(code: FailureCode, error: string, options: FailureOptions = {}): Failure {
  return {
    code,
    error,
    retryable: options.retryable ?? traitsOf(code)[2],
    retry_strategy: options.retry_strategy ?? { type: 'none' },
    ...(options.details && { details: options.details }),
  }
}

export function errorPayload(failed: Failure, metadata: ResponseMetadata = {}): ErrorPayload {
  return { data: null, status: 'error', metadata: { ...metadata, ...failed } }
}

/** A failure, thrown. Branch on `code` or `kind`, and show `message`. */
export class PaperclipError extends Error {
  override readonly name: string = 'PaperclipError'
  readonly code: string
  readonly kind: FailureKind
  readonly failure: Failure
  /** The run that failed, if there was one. */
  readonly paperclip_id?: string

  constructor(failed: Failure, options: { paperclip_id?: string; cause?: unknown } = {}) {
    super(failed.error, options)
    this.code = failed.code
    this.kind = traitsOf(failed.code)[1]
    this.failure = failed
    this.paperclip_id = options.paperclip_id
  }
}

/** Shorthand for a `PaperclipError` with one of the protocol's own codes. */
export function refusal(
  code: FailureCode,
  message: string,
  options: FailureOptions & { cause?: unknown } = {},
): PaperclipError {
  const { cause } = options
  return new PaperclipError(failure(code, message, options), cause === undefined ? {} : { cause })
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
