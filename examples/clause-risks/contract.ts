import { defineContract } from 'paperclip-protocol'
import { z } from 'zod'

const heading = z.object({ number: z.string().nullable(), title: z.string() })

export const risk = heading.extend({
  concern: z.string(),
  excerpt: z.string().describe('The words that raised the flag, with those around them'),
})

export const clauseRisks = defineContract({
  agent_id: 'clause-risks',
  version: '1.0.0',
  description: 'Flags clauses that deserve a second look, by their wording.',
  actions: {
    flag_risks: {
      description: 'Finds indemnities, automatic renewals and terminations, and the like.',
      input: z.object({ clauses: z.array(heading.extend({ text: z.string() })).max(2000) }),
      output: z.object({ risks: z.array(risk) }),
      idempotent: true,
    },
  },
})
