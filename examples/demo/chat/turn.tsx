import type { ConversationTurn } from 'paperclip-protocol/client'
import { explain } from '../explain.js'
import { IconButton } from './icon.js'
import { PartView } from './part.js'
import { Said, type SaidProps } from './said.js'

const STATUS: Partial<Record<ConversationTurn['status'], string>> = {
  queued: 'Waiting…',
  running: 'Writing…',
  input_required: 'Waiting for a supervisor…',
}

interface Props {
  turn: ConversationTurn
  onEdit: SaidProps['onEdit']
  onRegenerate: () => void
  onSwitch: (paperclip_id: string) => void
  onAnswer: (approved: boolean) => void
}

export function TurnView({ turn, onEdit, onRegenerate, onSwitch, onAnswer }: Props) {
  const { status, parts, question, failure, usage } = turn
  const working = STATUS[status]
  return (
    <article className="turn">
      <Said turn={turn} onEdit={onEdit} />
      {/* A screen reader waits for the whole reply, and does not read it word by word. */}
      <div className="reply" aria-busy={status === 'running'}>
        {parts.map((part, index) => (
          <PartView key={index} part={part} />
        ))}
        {question && <Approval question={question.question} onAnswer={onAnswer} />}
        {failure && <p role="alert">This reply could not be finished. {explain(failure)}</p>}
      </div>
      <footer aria-live="off">
        <IconButton icon="regenerate" label="Regenerate" onClick={onRegenerate} />
        <Versions turn={turn} onSwitch={onSwitch} />
        {working && <span className="working">{working}</span>}
        {status === 'cancelled' && <span>Stopped</span>}
        {usage && !working && (
          <span>
            {usage.input_tokens.toLocaleString('en')} tokens in,{' '}
            {usage.output_tokens.toLocaleString('en')} out
          </span>
        )}
      </footer>
    </article>
  )
}

function Versions({ turn, onSwitch }: Pick<Props, 'turn' | 'onSwitch'>) {
  const { alternatives, paperclip_id } = turn
  if (alternatives.length < 2) return null
  const at = alternatives.indexOf(paperclip_id)
  const leadTo = (version?: string) => ({
    'aria-disabled': !version,
    'data-repeats': true,
    onClick: () => version && onSwitch(version),
  })
  return (
    <div role="group" aria-label="Versions">
      <IconButton icon="back" label="Previous version" {...leadTo(alternatives[at - 1])} />
      {at + 1} of {alternatives.length}
      <IconButton icon="forward" label="Next version" {...leadTo(alternatives[at + 1])} />
    </div>
  )
}

function Approval({ question, onAnswer }: { question: string } & Pick<Props, 'onAnswer'>) {
  return (
    <section className="approval stack" aria-label="For a supervisor">
      <h2>For a supervisor</h2>
      <p>{question}</p>
      <div className="row">
        <small>This demo has no sign-in, so you are the supervisor too.</small>
        <button onClick={() => onAnswer(false)}>Reject</button>
        <button className="primary" onClick={() => onAnswer(true)}>
          Approve
        </button>
      </div>
    </section>
  )
}
