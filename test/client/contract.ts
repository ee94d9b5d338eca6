import { z } from 'zod'
import { defineContract } from '../../src/protocol/index.js'

export const writer = defineContract({
  agent_id: 'writer',
  version: '1.0.0',
  actions: {
    greet: {
      input: z.object({ name: z.string() }),
      output: z.object({ greeting: z.string() }),
      events: { drafted: z.object({ words: z.number() }) },
    },
    /** Streams "before", waits for the test, then streams "after". */
    hold: { input: z.object({ key: z.string() }) },
    stutter: {},
    refuse: {},
    count: { input: z.object({ to: z.number() }) },
  },
})
