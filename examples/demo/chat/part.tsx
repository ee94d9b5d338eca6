import type { Part } from 'paperclip-protocol'
import { Icon } from './icon.js'
import { Markdown } from './markdown.js'

const ICONS = { running: 'wait', completed: 'done', failed: 'cross' } as const

const VERBS = new Map([
  ['find_order', { running: 'Looking up', completed: 'Looked up', failed: 'Could not look up' }],
  ['refund_order', { running: 'Refunding', completed: 'Refunded', failed: 'Did not refund' }],
])

/** One piece of a reply: text, reasoning or a tool call. */
export function PartView({ part }: { part: Part }) {
  if (part.type === 'tool') return <ToolCall {...part} />
  if (part.type === 'text') return <Markdown text={part.text} />
  return (
    <details className="detail">
      <summary>
        Reasoning <Icon name="forward" />
      </summary>
      <p className="muted">{part.text.trim()}</p>
    </details>
  )
}

function ToolCall({ name, status, input, output, error }: Extract<Part, { type: 'tool' }>) {
  // A model may name any tool, and give it any input.
  const verb = VERBS.get(name)?.[status]
  const order = (input as { order_id?: unknown } | null | undefined)?.order_id
  return (
    <details className="detail">
      <summary>
        <Icon name={ICONS[status]} />
        {verb && typeof order === 'string' ? `${verb} order ${order}` : `${name}: ${status}`}
        <Icon name="forward" />
      </summary>
      <pre>{`${name}(${JSON.stringify(input) ?? ''})`}</pre>
      {output !== undefined && <pre>{JSON.stringify(output, null, 2)}</pre>}
      {error && <p>{error}</p>}
    </details>
  )
}
