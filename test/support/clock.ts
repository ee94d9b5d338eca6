import { onTestFinished, vi } from 'vitest'

/**
 * Lets a test skip ahead in time, which otherwise passes as usual. It reaches the timers of a
 * gateway in this process that is started afterwards.
 */
export function skippableClock() {
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'], shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
  return {
    skip: (ms: number) => vi.advanceTimersByTimeAsync(ms),
    /** Sets the time of day, and fires no timer. */
    setTime: (time: number | string) => void vi.setSystemTime(time),
  }
}
