import { PaperclipError } from 'paperclip-protocol'
import { AgentError, createAgent } from 'paperclip-protocol/agent'
import { z } from 'zod'
import { clauseRisks } from '../clause-risks/contract.js'
import { documents } from '../documents/contract.js'
import { stream } from '../documents/stream.js'
import { APPROVER, contractReview } from './contract.js'

const WEEK_MS = 7 * 24 * 60 * 60 * 1000

/** What is wrong with the document is the caller's to mend, so they get it in the same words. */
function passOnRefusal(error: unknown): never {
  const isRefusal = error instanceof PaperclipError && error.code === 'invalid_payload'
  throw isRefusal ? new AgentError(error.message, { code: 'invalid_payload' }) : error
}

// The handler runs again from the top when the answer comes. Each call, step and question is
// stored, so none of them happens twice.
export const agent = createAgent(contractReview, {
  async review_contract(source, run) {
    run.progress(0, 'Reading the clauses')
    const extracted = await run.call(documents, 'extract_clauses', source).catch(passOnRefusal)
    // Inputs are closed, so only the fields that the next agent takes are passed on.
    const clauses = (extracted.data.clauses ?? []).map(({ topics, ...clause }) => clause)

    run.progress(50, 'Looking for risks')
    const { risks = [] } = (await run.call(clauseRisks, 'flag_risks', { clauses })).data
    const lines = risks.map(
      ({ number, title, concern }) => `${concern}: ${number ? `${number} ` : ''}${title}\n`,
    )
    await run.step('report', () => stream(run, lines))

    // A supervisor sees nothing of the run but this question.
    const concerns = [...new Set(risks.map(({ concern }) => `${concern}.`))]
    const found = [`Clauses read: ${clauses.length}. Risks flagged: ${risks.length}.`, ...concerns]
    const { value, user_id } = await run.ask(
      `${found.join(' ')} Approve this contract?`,
      z.boolean(),
      {
        scope: APPROVER,
        timeout_ms: WEEK_MS,
        with_user: true,
      },
    )
    return { approved: value, decided_by: user_id, clauses: clauses.length, risks }
  },
})
