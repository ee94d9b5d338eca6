import { usePaperclipAgent } from 'paperclip-protocol/react'
import { useState } from 'react'
import { contractReview } from '../../contract-review/contract.js'
import { documents } from '../../documents/contract.js'
import { RunCard } from '../run-card.js'
import { Approvals } from './approvals.js'
import { Source, useDraft } from './source.js'

interface Task {
  source: { text: string } | { file: File }
  context: { slow_motion: boolean }
}

export function DocumentsPage() {
  const [text, setText] = useDraft()
  const [file, setFile] = useState<File>()
  const source = file ? { file } : { text }
  const [slow_motion, setSlowMotion] = useState(true)
  return (
    <>
      <h1>Read a contract</h1>
      <p className="lead">Stop a run, retry it, or reload the page in the middle: it carries on.</p>
      <label className="check lead">
        <input
          type="checkbox"
          checked={slow_motion}
          onChange={({ target }) => setSlowMotion(target.checked)}
        />
        Slow motion, because these agents finish too fast to watch
      </label>
      <div className="columns">
        <Source text={text} file={file} onText={setText} onFile={setFile} />
        <div className="stack">
          <Summary source={source} context={{ slow_motion }} />
          <Review source={source} context={{ slow_motion }} />
          <Approvals />
        </div>
      </div>
    </>
  )
}

function Summary({ source, context }: Task) {
  // With a storage key, the hook picks its run up again after a reload.
  const run = usePaperclipAgent(documents, 'summarize_document', {
    storage_key: 'summary',
    context,
  })
  const [blank] = run.state.events.flatMap((one) =>
    one.event === 'document_parsed' ? one.payload.blank_pages : [],
  )
  return (
    <RunCard
      title="Summary"
      hint="Picks the sentences that best stand for the document."
      run={run}
      verb="Summarise"
      onStart={() => void run.execute({ ...source, max_length: 700 })}
    >
      {!!blank && <p className="muted">Pages with no text, which may be scans: {blank}.</p>}
      {run.data && (
        <ul className="tags" aria-label="Keywords">
          {run.data.keywords?.map((word) => (
            <li key={word}>{word}</li>
          ))}
        </ul>
      )}
    </RunCard>
  )
}

function Review({ source, context }: Task) {
  const run = usePaperclipAgent(contractReview, 'review_contract', {
    storage_key: 'review',
    context,
  })
  return (
    <RunCard
      title="Review"
      hint="Calls two other agents to flag risky clauses, then asks a supervisor for approval."
      run={run}
      verb="Review"
      onStart={() => void run.execute(source)}
    >
      {run.state.status === 'input_required' && (
        <p className="muted">Waiting for a supervisor. The agent may be restarted meanwhile.</p>
      )}
      {run.data && (
        <strong>
          {run.data.approved ? 'Approved' : 'Rejected'} by the user “{run.data.decided_by}”.
        </strong>
      )}
    </RunCard>
  )
}
