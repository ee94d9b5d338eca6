import type { Question as Asked } from 'paperclip-protocol'
import { useState, type FormEvent } from 'react'
import { explain } from '../explain.js'

type Props = Asked & { answer: (chosen: unknown) => Promise<void> }

/** A box to tick for each option. The agent's type hint has put them in the question's schema. */
export function Question({ question, schema, answer }: Props) {
  const [error, setError] = useState<Error>()
  function send(event: FormEvent<HTMLFormElement>) {
    event.preventDefault()
    answer(new FormData(event.currentTarget).getAll('chosen')).catch(setError)
  }
  return (
    <form className="question stack" aria-label={question} onSubmit={send}>
      <strong>{question} Tick any that apply.</strong>
      {(schema as { items: { enum: string[] } }).items.enum.map((option, index) => (
        <label key={option}>
          <input type="checkbox" name="chosen" value={option} autoFocus={index === 0} /> {option}
        </label>
      ))}
      {error && <p role="alert">{explain(error)}</p>}
      <button className="primary">Continue</button>
    </form>
  )
}
