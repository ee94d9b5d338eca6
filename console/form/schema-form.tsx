import { useId, useState, type ReactNode } from 'react'
import { Alert } from '../parts.js'
import { fieldOf, readField, type Field } from './fields.js'

interface Props {
  schema: unknown
  /** What the whole value is called. */
  name: string
  /** The JSON to begin with, if the value is typed as JSON. */
  blank?: string
  verb: string
  submit: (value: unknown) => unknown
  children?: ReactNode
}

export function SchemaForm({ schema, name, blank, verb, submit, children }: Props) {
  const [json, setJson] = useState<string>()
  const [problem, setProblem] = useState<string>()
  const fields = fieldOf(schema, name)
  const root = json === undefined ? fields : fieldOf({}, name)

  async function send(form: HTMLFormElement) {
    setProblem(undefined)
    try {
      await submit(readField(root, new FormData(form)))
    } catch (error) {
      setProblem((error as Error).message)
    }
  }

  function toggle(form: HTMLFormElement) {
    if (json !== undefined) return setJson(undefined)
    try {
      setJson(JSON.stringify(readField(fields, new FormData(form)), null, 2))
    } catch {
      setJson(blank ?? '{}')
    }
  }

  return (
    <form
      className="form"
      onSubmit={(event) => {
        event.preventDefault()
        void send(event.currentTarget)
      }}
    >
      {fields.kind === 'group' ? (
        <>
          {/* Hidden and not removed, so that what was typed is still there on the way back. */}
          <div className="fields" hidden={json !== undefined}>
            {fields.fields.map((field) => (
              <Control key={field.id} field={field} />
            ))}
          </div>
          {json !== undefined && <Control field={root} initial={json} />}
        </>
      ) : (
        <Control field={root} initial={root.kind === 'json' ? blank : undefined} />
      )}
      {problem && <Alert>{problem}</Alert>}
      <div className="row">
        <button className="primary">{verb}</button>
        {children}
        {fields.kind === 'group' && (
          <button
            type="button"
            className="plain"
            onClick={({ currentTarget }) => toggle(currentTarget.form!)}
          >
            {json === undefined ? 'Edit as JSON' : 'Back to the form'}
          </button>
        )}
      </div>
    </form>
  )
}

function choiceName(choice: unknown): string {
  if (typeof choice === 'boolean') return choice ? 'Yes' : 'No'
  return typeof choice === 'string' ? choice : JSON.stringify(choice)
}

function Control({ field, initial }: { field: Field; initial?: string }) {
  const id = useId()
  const { kind, name, description, fallback } = field
  if (kind === 'group') {
    return (
      <fieldset className="fields">
        <legend>
          {name} {!field.required && <small>optional</small>}
        </legend>
        {field.fields.map((inner) => (
          <Control key={inner.id} field={inner} />
        ))}
      </fieldset>
    )
  }
  const notes = [
    field.type,
    kind === 'json' && 'as JSON',
    !field.required && 'optional',
    fallback !== undefined && `default ${JSON.stringify(fallback)}`,
  ]
  const shared = { id, name: field.id, defaultValue: initial, 'aria-describedby': `${id}-notes` }
  return (
    <div className="field">
      <label htmlFor={id}>{name}</label>
      <small id={`${id}-notes`}>{notes.filter(Boolean).join(' · ')}</small>
      {kind === 'choice' ? (
        <select {...shared}>
          <option value="">Choose…</option>
          {field.choices.map((choice, at) => (
            <option key={at} value={at}>
              {choiceName(choice)}
            </option>
          ))}
        </select>
      ) : kind === 'text' || kind === 'json' ? (
        <textarea {...shared} className={kind} spellCheck={false} rows={1} />
      ) : kind === 'file' || kind === 'files' ? (
        <input {...shared} type="file" accept={field.accept} multiple={kind === 'files'} />
      ) : (
        <input {...shared} autoComplete="off" />
      )}
      {description && <p>{description}</p>}
    </div>
  )
}
