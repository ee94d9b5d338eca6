import type { Failure } from 'paperclip-protocol'
import type { RunState } from 'paperclip-protocol/client'
import type { ReactNode } from 'react'
import { explain } from './explain.js'

const STATUS = {
  idle: '',
  handshaking: 'Starting',
  queued: 'Waiting',
  running: 'Working',
  input_required: 'Needs an answer',
  completed: 'Done',
  partial: 'Incomplete',
  failed: 'Failed',
  cancelled: 'Stopped',
}

interface Props {
  title: string
  /** What a hook returned. */
  run: {
    state: Pick<RunState, 'progress' | 'text'> & {
      status: keyof typeof STATUS
      partial?: boolean
      failure?: Failure
    }
    loading: boolean
    cancel(): unknown
  }
  /** On the button that starts it. */
  verb: string
  /** Starts a run with the input as it is now. Retry calls it too. Absent while there is no input. */
  onStart?: () => void
  /** Shown before the first run. */
  hint: string
  children: ReactNode
}

/** Any run's status, progress, streamed text and failure, with Stop and Retry. */
export function RunCard({ title, run, verb, onStart, hint, children }: Props) {
  const { progress, text, failure } = run.state
  const status = run.state.partial ? 'partial' : run.state.status
  const working = run.loading && status !== 'input_required'
  const canRetry = onStart && (status === 'failed' || status === 'cancelled')
  return (
    <section className="card stack" aria-label={title} tabIndex={-1}>
      <header className="row">
        <div className="heading">
          <h2>{title}</h2>
          <span role="status" className={`status ${status}`}>
            {STATUS[status]}
          </span>
        </div>
        {/* One button for both, so that it keeps the keyboard's focus. */}
        {(run.loading || canRetry) && (
          <button onClick={() => (run.loading ? run.cancel() : onStart?.())}>
            {run.loading ? 'Stop' : 'Retry'}
          </button>
        )}
        <button className="primary" disabled={!onStart} onClick={onStart}>
          {verb}
        </button>
      </header>
      {status === 'idle' && <p className="muted">{hint}</p>}
      {working && (
        <label>
          {progress.message ?? 'Starting'}
          <progress max={100} value={progress.percent ?? 0} />
        </label>
      )}
      {text && (
        <div className="streamed">
          {text.split(/(?<=\n)/).map((line, index) => (
            <p key={index}>{line}</p>
          ))}
        </div>
      )}
      {failure && <p role="alert">{explain(failure)}</p>}
      {children}
    </section>
  )
}
