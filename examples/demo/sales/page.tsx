import { usePaperclipAgent } from 'paperclip-protocol/react'
import { RunCard } from '../run-card.js'
import { Samples } from '../samples.js'
import { useAgents } from '../use-agents.js'
import { useDraft } from '../use-draft.js'
import { salesAnalyzer } from './contract.js'
import { Question } from './question.js'
import { ReportView } from './report.js'
import { SAMPLES } from './samples.js'

export function SalesPage() {
  const [text, setText] = useDraft('sales table', SAMPLES['A clean CSV file'])
  const run = usePaperclipAgent(salesAnalyzer, 'analyze_report', { storage_key: 'sales report' })
  const { state } = run
  const leftOut = useAgents(run.connected)?.every((one) => one.agent_id !== salesAnalyzer.agent_id)
  return (
    <>
      <h1>Analyse a sales table</h1>
      <p className="lead">A Python function reads it, and asks you when it would have to guess.</p>
      {leftOut ? (
        <p className="card" role="status">
          This page is switched off, because it needs Python 3.10 or later. Install Python, then run{' '}
          <code>npm start</code> again. The other pages work without it.
        </p>
      ) : (
        <div className="columns">
          <Samples
            label="Sales table"
            className="table"
            note="The samples are invented. Paste your own from a spreadsheet or a CSV file."
            samples={SAMPLES}
            text={text}
            onChange={(next) => {
              // A report or a question belongs to the table that it was made for.
              run.reset()
              setText(next)
            }}
          />
          <RunCard
            title="Report"
            hint="Gives the total, the change by period and the top movers."
            run={run}
            verb="Analyse"
            onStart={() => void run.execute({ text })}
          >
            {state.status === 'input_required' && (
              <Question key={state.question.question_id} {...state.question} answer={run.answer} />
            )}
            {state.status === 'completed' && state.partial && (
              <p className="question">{String(state.metadata.reason)}</p>
            )}
            {run.data && <ReportView {...run.data} />}
          </RunCard>
        </div>
      )}
    </>
  )
}
