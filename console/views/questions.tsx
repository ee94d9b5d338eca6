import type { OpenQuestion } from 'paperclip-protocol'
import { useQuestions } from 'paperclip-protocol/react'
import { useCallback } from 'react'
import { href } from '../address.js'
import { SchemaForm } from '../form/schema-form.js'
import { moment, shortId } from '../format.js'
import { client } from '../gateway.js'
import { Alert, Empty, Pending } from '../parts.js'
import { usePoll } from '../use-poll.js'

export function QuestionsPage() {
  const { questions, loading, more, error, answer, loadMore } = useQuestions({ limit: 20 })
  return (
    <>
      <div className="heading">
        <h1>Questions</h1>
        <span className="muted">Runs that wait for your answer, the oldest first</span>
      </div>
      {error && <Alert>{error}</Alert>}
      {loading && <Pending />}
      {!loading && !error && questions.length === 0 && (
        <div className="card">
          <Empty title="No open questions">A question appears here when a run asks it.</Empty>
        </div>
      )}
      {questions.map((question) => (
        <article className="card asked" key={`${question.paperclip_id}/${question.question_id}`}>
          <div className="form">
            <h2 className="question">{question.question}</h2>
            <Origin question={question} />
          </div>
          <SchemaForm
            schema={question.schema}
            name="answer"
            verb="Answer"
            submit={(value) => answer(question, value)}
          />
        </article>
      ))}
      {more && (
        <div>
          <button onClick={loadMore}>Show more</button>
        </div>
      )}
    </>
  )
}

/** A supervisor may see the question and nothing else of its run, and then gets no link to it. */
function Origin({ question }: { question: OpenQuestion }) {
  const { paperclip_id: id, asked_at, scope } = question
  const { value: run } = usePoll(useCallback(() => client.snapshot(id).catch(() => null), [id]))
  return (
    <div className="row muted">
      {run ? (
        <>
          <a href={href('run', { id })}>
            {run.agent_id} / {run.action}
          </a>
          <span>for {run.user_id}</span>
        </>
      ) : (
        <code>{shortId(id)}</code>
      )}
      <span>asked {moment(asked_at)}</span>
      {scope && <span className="tag">needs {scope}</span>}
    </div>
  )
}
