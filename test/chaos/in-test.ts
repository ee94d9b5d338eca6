import { onTestFinished } from 'vitest'
import { tempFolder } from '../support/folder.js'
import { runChaos, type ChaosOptions, type Workload } from './chaos.js'

/** A chaos run that ends with its test. */
export function chaosInTest<Records>(
  work: Workload<Records>,
  options: Pick<ChaosOptions, 'runs' | 'faults' | 'startSystem'>,
) {
  const [folder, stop] = [tempFolder(), new AbortController()]
  const running = runChaos(work, { seed: 1, ...options, folder, signal: stop.signal })
  onTestFinished(async () => {
    stop.abort()
    await Promise.allSettled([running])
  })
  return running
}
