import { defineContract } from 'paperclip-protocol'
import { z } from 'zod'
import { risk } from '../clause-risks/contract.js'
import { source } from '../documents/contract.js'

export const contractReview = defineContract({
  agent_id: 'contract-review',
  version: '1.0.0',
  description: 'Calls two other agents, then asks a person.',
  actions: {
    review_contract: {
      description: "Flags a document's risky clauses, and asks whether to approve it.",
      input: source,
      output: z.object({ approved: z.boolean(), clauses: z.int(), risks: z.array(risk) }),
    },
  },
})
