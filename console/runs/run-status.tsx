import type { RunSnapshot } from 'paperclip-protocol'
import { Status } from '../parts.js'

/** A listed run's status, with the code of its failure. */
export function RunStatus({ run }: { run: RunSnapshot }) {
  return (
    <>
      <Status of={run.status} partial={run.partial} />{' '}
      {run.failure_code && <code className="bad">{run.failure_code}</code>}
    </>
  )
}
