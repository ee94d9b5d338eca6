/** The controls above a list. Each shows a part of the address, and changes it. */
import { useId, useState, type ComponentProps, type ReactNode } from 'react'
import type { Query } from '../address.js'
import { periodOptions, rangeOf } from './period.js'

interface Props {
  label: string
  value: string | undefined
  change: (value: string) => void
}

function Labelled({ label, children }: { label: string; children: (id: string) => ReactNode }) {
  const id = useId()
  return (
    <div className="filter">
      <label htmlFor={id}>{label}</label>
      {children(id)}
    </div>
  )
}

/** `options` pairs each value with its name. A value from the address that it lacks is added. */
export function Choice({ label, value = '', change, options }: Props & { options: string[][] }) {
  const all = options.some(([known]) => known === value) ? options : [...options, [value]]
  return (
    <Labelled label={label}>
      {(id) => (
        <select id={id} value={value} onChange={({ target }) => change(target.value)}>
          {all.map(([option, name]) => (
            <option key={option} value={option}>
              {name ?? option}
            </option>
          ))}
        </select>
      )}
    </Labelled>
  )
}

/** Takes effect on Enter or on leaving the field, so that half a name is never looked for. */
export function Typed(props: Props & Pick<ComponentProps<'input'>, 'type' | 'placeholder'>) {
  const { label, value = '', change, ...rest } = props
  const [draft, setDraft] = useState({ of: value, text: value })
  if (draft.of !== value) setDraft({ of: value, text: value })
  const apply = () => draft.text.trim() !== value && change(draft.text.trim())
  return (
    <Labelled label={label}>
      {(id) => (
        <input
          {...rest}
          id={id}
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          value={draft.text}
          onChange={({ target }) => setDraft({ of: value, text: target.value })}
          onBlur={apply}
          onKeyDown={({ key }) => key === 'Enter' && apply()}
        />
      )}
    </Labelled>
  )
}

/** A timestamp as a `datetime-local` field has it. */
function localTime(timestamp: string | undefined): string {
  const date = new Date(timestamp ?? NaN)
  if (Number.isNaN(date.getTime())) return ''
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16)
}

const timestampOf = (local: string) => new Date(local).toJSON() ?? undefined

export function TimeFilter({ query, change }: { query: Query; change: (next: Query) => void }) {
  const between = !query.period && !!(query.since || query.until)
  function choose(period: string) {
    if (period !== 'between') return change({ period, since: undefined, until: undefined })
    const since = timestampOf(localTime(rangeOf({ period: query.period ?? 'day' }).since))
    change({ period: undefined, since })
  }
  return (
    <>
      <Choice
        label="Time"
        value={between ? 'between' : query.period}
        change={choose}
        options={[['', 'Any time'], ...periodOptions, ['between', 'Between…']]}
      />
      {between &&
        (['since', 'until'] as const).map((end) => (
          <Typed
            key={end}
            label={end === 'since' ? 'From' : 'Until'}
            type="datetime-local"
            value={localTime(query[end])}
            change={(local) => change({ [end]: timestampOf(local) })}
          />
        ))}
    </>
  )
}
