import { defineContract } from 'paperclip-protocol'
import { z } from 'zod'

export const contract = defineContract({
  agent_id: 'bench',
  version: '1.0.0',
  actions: {
    echo: { input: z.object({ text: z.string() }), output: z.object({ text: z.string() }) },
    /** Sends `count` deltas as fast as it can. `deltaText` says what each holds. */
    stream: { input: z.object({ count: z.number().int(), size: z.number().int().optional() }) },
    fail: { input: z.object({}) },
    wait_for_cancel: { input: z.object({}) },
  },
})

/** A delta holds its own index, padded to `size` characters, so that a reader can check the order. */
export const deltaText = (index: number, size = 8): string => String(index).padEnd(size)

/** What the agent tells the benchmark, over IPC, when a handler's signal fires. */
export interface Aborted {
  at_ms: number
}

/** The system's monotonic clock, which reads the same in every process. */
export const nowMs = (): number => Number(process.hrtime.bigint()) / 1e6
