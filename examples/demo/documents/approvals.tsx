import { useQuestions } from 'paperclip-protocol/react'
import { useState } from 'react'
import { APPROVER } from '../../contract-review/contract.js'
import { explain } from '../explain.js'

/** What a supervisor sees: the question of every open review, whoever started it. */
export function Approvals() {
  const { questions, loading, error, answer } = useQuestions()
  const open = questions.filter(({ scope }) => scope === APPROVER)
  const [problem, setProblem] = useState<string>()

  function decide(asked: (typeof open)[number], approved: boolean) {
    setProblem(undefined)
    answer(asked, approved).catch((cause: Error) => setProblem(explain(cause)))
  }

  return (
    <section className="card stack" aria-label="Approvals" tabIndex={-1}>
      <h2>Approvals</h2>
      {!loading && open.length === 0 && (
        <p className="muted">
          Nothing to approve. This demo has no sign-in, so you are the supervisor too.
        </p>
      )}
      {open.map((asked) => (
        <div key={asked.paperclip_id} className="question row">
          <p>{asked.question}</p>
          <button onClick={() => decide(asked, false)}>Reject</button>
          <button className="primary" onClick={() => decide(asked, true)}>
            Approve
          </button>
        </div>
      ))}
      {problem && <p role="alert">{problem}</p>}
      {error && <p role="alert">This list may be out of date. Reload the page.</p>}
    </section>
  )
}
