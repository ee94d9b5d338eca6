import { chatAction, defineContract, file } from 'paperclip-protocol'
import { z } from 'zod'

const echo = { input: z.object({ text: z.string() }), output: z.object({ text: z.string() }) }

export const contract = defineContract({
  agent_id: 'bench',
  version: '1.0.0',
  actions: {
    echo,
    /** Sends `count` deltas as fast as it can. `deltaText` says what each holds. */
    stream: { input: z.object({ count: z.number().int(), size: z.number().int().optional() }) },
    chat: chatAction(),
    fail: { input: z.object({}) },
    wait_for_cancel: { input: z.object({}) },
  },
})

export const TEN_STEPS = Array.from({ length: 10 }, (_, index) => `step ${index}`)

/** A step's time is the median of this many, at the start or the end of a run. */
export const WINDOW = 20

export const longOutput = z.object({
  step_ms: z.object({ early: z.number(), late: z.number() }),
  wake_ms: z.array(z.number()),
  attempts: z.number(),
})

export const durableContract = defineContract({
  agent_id: 'bench',
  version: '1.0.0',
  actions: {
    echo,
    /** Passes its text through each step. */
    ten_steps: { ...echo, durable: true },
    /** Times its steps, and then how late it goes on after each of several sleeps. */
    long: {
      input: z.object({ steps: z.number().int(), wakes: z.number().int() }),
      output: longOutput,
      durable: true,
    },
    /** Waits for a month. */
    wait: { input: z.object({ on: z.enum(['sleep', 'question']) }), durable: true },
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

const withDoc = z.object({ doc: file() })

export const fileContract = defineContract({
  agent_id: 'bench',
  version: '1.0.0',
  actions: { copy: { input: withDoc, output: withDoc } },
})
