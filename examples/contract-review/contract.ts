import { defineContract } from 'paperclip-protocol'
import { z } from 'zod'
import { risk } from '../clause-risks/contract.js'
import { source } from '../documents/contract.js'

/** Whoever holds this scope may approve a contract, unless the review is their own. */
export const APPROVER = 'contracts:approve'

export const contractReview = defineContract({
  agent_id: 'contract-review',
  version: '1.1.0',
  description: 'Calls two other agents, then asks a supervisor.',
  actions: {
    review_contract: {
      description: "Flags a document's risky clauses, and asks a supervisor to approve it.",
      durable: true,
      input: source,
      output: z.object({
        approved: z.boolean(),
        decided_by: z.string(),
        clauses: z.int(),
        risks: z.array(risk),
      }),
    },
  },
})
