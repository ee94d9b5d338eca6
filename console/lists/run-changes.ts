import { client } from '../gateway.js'

const RETRY_MS = 3000

/** The events that change what a list shows. */
const LISTED = new Set([
  'queued',
  'started',
  'retrying',
  'input_required',
  'answered',
  'paperclip_question_closed',
  'completed',
  'failed',
  'cancelled',
])

const listeners = new Set<() => void>()
let close: (() => void) | undefined

const tell = () => listeners.forEach((listener) => listener())

/** The feed carries every event of every run, so it is open only while someone is looking. */
function adjust(): void {
  if (listeners.size === 0 || document.hidden) {
    close?.()
    close = undefined
  } else {
    close ??= client.feed(
      { onOpen: tell },
      ({ event }) => LISTED.has(event) && tell(),
      () => {
        close = undefined
        setTimeout(adjust, RETRY_MS)
      },
    )
  }
}

document.addEventListener('visibilitychange', adjust)

/** Calls `changed` when a run changes its status, or may have done. Returns the way to stop. */
export function watchRuns(changed: () => void): () => void {
  listeners.add(changed)
  adjust()
  return () => {
    listeners.delete(changed)
    adjust()
  }
}
