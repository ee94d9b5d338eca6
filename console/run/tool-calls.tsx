import type { Part } from 'paperclip-protocol'
import { count } from '../format.js'
import { Card, Disclosure, Json, Status } from '../parts.js'

const SHOWN_CALLS = 100

/** A run's latest tool calls, in the order in which they began. */
export function ToolCalls({ parts }: { parts: readonly Part[] }) {
  const calls = parts.filter((part) => part.type === 'tool')
  if (calls.length === 0) return null
  const first = Math.max(0, calls.length - SHOWN_CALLS)
  return (
    <Card
      title="Tool calls"
      aside={first > 0 && `The last ${SHOWN_CALLS} of ${count(calls.length)}`}
    >
      <div className="events">
        {calls.slice(first).map(({ id, name, status, input, output, error }, at) => (
          <Disclosure
            key={first + at}
            summary={
              <>
                <span className="number muted">{count(first + at + 1)}</span>
                <Status of={status} />
                <code>{name}</code>
              </>
            }
          >
            <Json value={{ id, input, output, error }} />
          </Disclosure>
        ))}
      </div>
    </Card>
  )
}
