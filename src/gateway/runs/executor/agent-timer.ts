/** A timer that fires this late shows that the gateway itself was held up. */
const STALL_MS = 20
const MAX_EXTENSIONS = 10

/**
 * Calls `expired` once an agent has had `ms` to answer. A stall of the gateway's own is not counted
 * against it: lost time is given back, and input that is waiting is read before the verdict.
 * Returns a function that calls the wait off.
 */
export function agentTimer(ms: number, expired: () => void): () => void {
  let timer: NodeJS.Timeout
  let verdict: NodeJS.Immediate | undefined

  function wait(span: number, extensions: number): void {
    const due = performance.now() + span
    timer = setTimeout(() => {
      const late = performance.now() - due
      if (late > STALL_MS && extensions > 0) wait(Math.min(late, ms), extensions - 1)
      else verdict = setImmediate(expired)
    }, span)
  }

  wait(ms, MAX_EXTENSIONS)
  return () => {
    clearTimeout(timer)
    clearImmediate(verdict)
  }
}
