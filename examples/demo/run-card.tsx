import type { RunState } from 'paperclip-protocol/client'
import type { ReactNode } from 'react'

const STATUS = {
  idle: '',
  handshaking: 'Starting',
  queued: 'Waiting',
  running: 'Working',
  input_required: 'Needs an answer',
  completed: 'Done',
  failed: 'Failed',
  cancelled: 'Stopped',
}

interface Props {
  title: string
  /** What a hook returned. */
  run: {
    state: Pick<RunState, 'progress' | 'text'> & { status: keyof typeof STATUS }
    loading: boolean
    error?: string
    cancel(): unknown
    retry(): unknown
  }
  /** On the button that starts it. */
  verb: string
  onStart: () => void
  /** Shown before the first run. */
  hint: string
  children: ReactNode
}

/** Any run's status, progress, streamed text and failure, with Stop and Retry. */
export function RunCard({ title, run, verb, onStart, hint, children }: Props) {
  const { status, progress, text } = run.state
  const working = run.loading && status !== 'input_required'
  return (
    <section className="card stack" aria-label={title}>
      <header className="row">
        <div className="heading">
          <h2>{title}</h2>
          <span role="status" className={`status ${status}`}>
            {STATUS[status]}
          </span>
        </div>
        {/* One button for both, so that it keeps the keyboard's focus. */}
        {(run.loading || status === 'failed' || status === 'cancelled') && (
          <button onClick={() => (run.loading ? run.cancel() : run.retry())}>
            {run.loading ? 'Stop' : 'Retry'}
          </button>
        )}
        <button className="primary" onClick={onStart}>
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
      {run.error && <p role="alert">{run.error}</p>}
      {children}
    </section>
  )
}
