import { usePaperclipAgent } from 'paperclip-protocol/react'
import { contractReview } from '../../contract-review/contract.js'
import { documents } from '../../documents/contract.js'
import { RunCard } from '../run-card.js'
import { useDraft } from '../use-draft.js'
import { Approvals } from './approvals.js'
import { Source, useDocument } from './source.js'

export function DocumentsPage() {
  const [draft, setDraft] = useDocument()
  const [slow_motion, setSlowMotion] = useDraft('slow motion', true)
  // With a storage key, a hook picks its run up again after a reload.
  const options = (storage_key: string) => ({ storage_key, context: { slow_motion } })
  const summary = usePaperclipAgent(documents, 'summarize_document', options('summary'))
  const review = usePaperclipAgent(contractReview, 'review_contract', options('review'))

  // After a reload, only a PDF's name is left, and there is nothing to send.
  const source = draft.file
    ? { file: draft.file }
    : draft.fileName
      ? undefined
      : { text: draft.text }
  const [blank] = summary.state.events.flatMap((one) =>
    one.event === 'document_parsed' ? one.payload.blank_pages : [],
  )

  /** What was said of one document does not hold for another. A reset also ends a live run. */
  function change(text: string, file?: File) {
    summary.reset()
    review.reset()
    setDraft(text, file)
  }

  return (
    <>
      <h1>Read a contract</h1>
      <p className="lead">
        Stop the work and retry it. Or reload the page in the middle: it carries on.
      </p>
      <label className="check lead">
        <input
          type="checkbox"
          checked={slow_motion}
          onChange={({ target }) => setSlowMotion(target.checked)}
        />
        Slow motion, because these agents finish too fast to watch
      </label>
      <div className="columns">
        <Source {...draft} onChange={change} />
        <div className="stack">
          <RunCard
            title="Summary"
            hint="Picks the sentences that best stand for the document."
            run={summary}
            verb="Summarise"
            onStart={source && (() => void summary.execute({ ...source, max_length: 700 }))}
          >
            {!!blank && <p className="muted">Pages with no text, which may be scans: {blank}.</p>}
            {summary.data && (
              <ul className="tags" aria-label="Keywords">
                {summary.data.keywords?.map((word) => (
                  <li key={word}>{word}</li>
                ))}
              </ul>
            )}
          </RunCard>
          <RunCard
            title="Review"
            hint="Calls two other agents to flag risky clauses, then asks a supervisor for approval."
            run={review}
            verb="Review"
            onStart={source && (() => void review.execute(source))}
          >
            {review.state.status === 'input_required' && (
              <p className="muted">
                Waiting for a supervisor. Changing the document ends this review.
              </p>
            )}
            {review.data && (
              <strong>{review.data.approved ? 'Approved' : 'Rejected'} by the supervisor.</strong>
            )}
          </RunCard>
          {/* It starts afresh after an outage, however long. */}
          {review.connected && <Approvals />}
        </div>
      </div>
    </>
  )
}
