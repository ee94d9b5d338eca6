/** The protocol's fixed limits. */

export const MAX_JSON_DEPTH = 128
export const MAX_JSON_CONTAINERS = 500_000
export const MAX_JSON_KEYS = 100_000
export const MAX_JSON_SHORT_STRINGS = 250_000
export const MAX_JOURNAL_EVENTS = 1_000_000
export const MAX_JOURNAL_BYTES = 256 * 1024 * 1024
export const MAX_CALL_DEPTH = 8
export const MAX_TIMEOUT_MS = 24 * 60 * 60 * 1000
export const MAX_ATTEMPTS = 10
export const MAX_STEPS = 100_000
export const MAX_STEP_BYTES = 256 * 1024 * 1024
export const MAX_STEP_NAME_LENGTH = 256
/** The longest sleep, and the longest time limit of a question: a year, leap or not. */
export const MAX_WAIT_MS = 366 * 24 * 60 * 60 * 1000
/** In one report of usage. */
export const MAX_TOKENS = 2 ** 32
export const MAX_WAITING_TURNS = 1_000
/** The largest `limit` of a page. */
export const MAX_PAGE_ITEMS = 1_000
export const MAX_JOURNALS_PER_STREAM = 100
export const DEFAULT_MAX_MESSAGE_BYTES = 10 * 1024 * 1024

/** How often an agent writes a blank line to a quiet HTTP stream. */
export const AGENT_HEARTBEAT_MS = 5_000
/** Silence for this long from a resumable agent is a broken connection. */
export const AGENT_SILENCE_MS = 15_000
/** How long each side waits for the other to come back, and how long a cancel is remembered. */
export const GRACE_MS = 60_000
