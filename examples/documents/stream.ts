import { setTimeout as sleep } from 'node:timers/promises'
import type { Run } from 'paperclip-protocol/agent'

const SLOW_MOTION_MS = 4000

/**
 * Streams `pieces` as the run's text. With `context.slow_motion`, which the demo sets so that there
 * is time to watch, stop or reload, they are spread over four seconds.
 */
export async function stream(
  run: Pick<Run, 'context' | 'signal' | 'delta' | 'progress'>,
  pieces: string[],
): Promise<void> {
  for (const [index, piece] of pieces.entries()) {
    run.delta(piece)
    if (run.context.slow_motion !== true) continue
    run.progress(50 + (50 * index) / pieces.length, `Writing ${index + 1} of ${pieces.length}`)
    await sleep(SLOW_MOTION_MS / pieces.length, undefined, { signal: run.signal })
  }
}
