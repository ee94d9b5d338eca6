import { useId, useState } from 'react'
import { isRepeatClick } from '../clicks.js'
import { Alert } from '../parts.js'
import { fieldOf, readField, type Field } from './fields.js'
import { formToJson, jsonToForm } from './json-view.js'

interface Props {
  schema: unknown
  /** What the whole value is called. */
  name: string
  /** The JSON to begin with, if the value is typed as JSON. */
  blank?: string
  verb: string
  submit: (value: unknown) => unknown
}

export function SchemaForm({ schema, name, blank, verb, submit }: Props) {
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
    setProblem(undefined)
    try {
      if (json === undefined) return setJson(formToJson(fields, form))
      jsonToForm(new FormData(form).get(root.id) as string, fields, form)
      setJson(undefined)
    } catch (error) {
      setProblem((error as Error).message)
    }
  }

  return (
    <form
      className="form"
      // A held Enter would submit again and again.
      onKeyDown={(press) => {
        const inText = press.target instanceof HTMLTextAreaElement
        if (press.key === 'Enter' && press.repeat && !inText) press.preventDefault()
      }}
      onSubmit={(event) => {
        event.preventDefault()
        void send(event.currentTarget)
      }}
    >
      {fields.kind === 'group' ? (
        <>
          {/* Hidden and not removed, so that the JSON can be written into them on the way back. */}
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
        <button
          className="primary"
          onClick={(click) => isRepeatClick(click) && click.preventDefault()}
        >
          {verb}
        </button>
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
