import { useQuestions } from 'paperclip-protocol/react'
import { APPROVER } from '../../contract-review/contract.js'

/** What a supervisor sees: the question of every open review, whoever started it. */
export function Approvals() {
  const { questions, loading, error, answer } = useQuestions()
  const open = questions.filter(({ scope }) => scope === APPROVER)
  return (
    <section className="card stack" aria-label="Approvals">
      <h2>Approvals</h2>
      {!loading && open.length === 0 && (
        <p className="muted">
          Nothing to approve. This demo has no sign-in, so you are the supervisor too.
        </p>
      )}
      {open.map((asked) => (
        <div key={asked.paperclip_id} className="question row">
          <p>{asked.question}</p>
          <button onClick={() => void answer(asked, false)}>Reject</button>
          <button className="primary" onClick={() => void answer(asked, true)}>
            Approve
          </button>
        </div>
      ))}
      {error && <p role="alert">{error}</p>}
    </section>
  )
}
