/** What the scenarios that compare two gateways, call by call, share. */
import { once } from 'node:events'
import type { Server } from './rig.js'

export const inTurn = (round: number) => (round % 2 ? [1, 0] : [0, 1])

export async function time(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now()
  await work()
  return performance.now() - start
}

export async function stop(gateway: Server | undefined): Promise<void> {
  if (gateway?.process.kill('SIGTERM')) await once(gateway.process, 'exit')
}
