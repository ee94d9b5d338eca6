import { defineContract } from 'paperclip-protocol'
import { z } from 'zod'

export const contract = defineContract({
  agent_id: 'bench',
  version: '1.0.0',
  actions: {
    echo: { input: z.object({ text: z.string() }), output: z.object({ text: z.string() }) },
    wait_for_cancel: { input: z.object({}) },
  },
})

/** What the agent tells the benchmark, over IPC, when a handler's signal fires. */
export interface Aborted {
  at_ms: number
}

/** The system's monotonic clock, which reads the same in every process. */
export const nowMs = (): number => Number(process.hrtime.bigint()) / 1e6
