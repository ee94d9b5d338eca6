// The one definition, imported by the agent and by the component.
import { defineContract } from 'paperclip-protocol'
import { z } from 'zod'

export const greeter = defineContract({
  agent_id: 'greeter',
  version: '1.0.0',
  actions: {
    greet: {
      description: 'Greets someone by name.',
      idempotent: true,
      input: z.object({ name: z.string() }),
      output: z.object({ greeting: z.string() }),
    },
  },
})
