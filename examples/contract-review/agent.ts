import { createAgent } from 'paperclip-protocol/agent'
import { z } from 'zod'
import { clauseRisks } from '../clause-risks/contract.js'
import { documents } from '../documents/contract.js'
import { stream } from '../documents/stream.js'
import { contractReview } from './contract.js'

export const agent = createAgent(contractReview, {
  async review_contract(source, run) {
    run.progress(0, 'Reading the clauses')
    const extracted = await run.call(documents, 'extract_clauses', source)
    // Inputs are closed, so only the fields that the next agent takes are passed on.
    const clauses = (extracted.data.clauses ?? []).map(({ topics, ...clause }) => clause)

    run.progress(50, 'Looking for risks')
    const { risks = [] } = (await run.call(clauseRisks, 'flag_risks', { clauses })).data
    const lines = risks.map(
      ({ number, title, concern }) => `${concern}: ${number ? `${number} ` : ''}${title}\n`,
    )
    await stream(run, lines)

    const found = `Clauses read: ${clauses.length}. Risks flagged: ${risks.length}.`
    const approved = await run.ask(`${found} Approve this contract?`, z.boolean())
    return { approved, clauses: clauses.length, risks }
  },
})
