import { useState, type ReactNode } from 'react'
import { go } from '../address.js'
import { isRepeatClick } from '../clicks.js'
import { client, rerun } from '../gateway.js'
import { Alert } from '../parts.js'

function Button(props: { act: () => Promise<unknown>; primary?: boolean; children: ReactNode }) {
  const [problem, setProblem] = useState<Error>()
  return (
    <>
      <button
        className={props.primary ? 'primary' : undefined}
        onClick={(click) => {
          if (isRepeatClick(click)) return
          setProblem(undefined)
          props.act().catch(setProblem)
        }}
      >
        {props.children}
      </button>
      {problem && <Alert>{problem.message}</Alert>}
    </>
  )
}

export function CancelButton({ id }: { id: string }) {
  return <Button act={() => client.cancel(id, 'stopped in the console')}>Cancel run</Button>
}

/** Opens the rerun, which may be one that somebody else has started already. */
export function RerunButton({ id, children }: { id: string; children: ReactNode }) {
  return (
    <Button primary act={async () => go('run', { id: await rerun(id) })}>
      {children}
    </Button>
  )
}
