import { runAction } from 'paperclip-protocol/testing'
import { expect, it } from 'vitest'
import { agent as clauseRisks } from '../../examples/clause-risks/agent.js'
import { agent } from '../../examples/contract-review/agent.js'
import { agent as documents } from '../../examples/documents/agent.js'

it.each([true, false])(
  'calls, reports and asks once through every replay: %s',
  async (approved) => {
    const [called, asked]: [string[], object[]] = [[], []]
    const input = { text: '1. Term\nThis lease renews automatically.' }
    const { response, text } = await runAction(agent, 'review_contract', input, {
      replay: true,
      onAsk: (question) => (asked.push(question), approved),
      async onCall({ agent_id, action, input }) {
        called.push(action)
        const child: any = agent_id === 'documents' ? documents : clauseRisks
        return (await runAction(child, action, input)).response.data
      },
    })
    expect(response.data).toMatchObject({ approved, clauses: 1, risks: [{ number: '1' }] })
    expect(text).toBe('Automatic renewal: 1 Term\n')
    expect(called).toEqual(['extract_clauses', 'flag_risks'])
    expect(asked).toMatchObject([
      {
        scope: 'contracts:approve',
        question: 'Clauses read: 1. Risks flagged: 1. Automatic renewal. Approve this contract?',
      },
    ])
  },
)
