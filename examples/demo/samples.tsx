interface Props {
  label: string
  samples: Record<string, string>
  text: string
  onChange: (text: string) => void
  className: 'table' | 'short'
  note: string
}

/** A text box, with samples to fill it. */
export function Samples({ label, samples, text, onChange, className, note }: Props) {
  return (
    <div className="card stack">
      <div className="row">
        <select
          aria-label="Sample"
          value={Object.keys(samples).find((name) => samples[name] === text) ?? ''}
          onChange={({ target }) => onChange(samples[target.value] ?? '')}
        >
          <option value="">Your own text</option>
          {Object.keys(samples).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      <textarea
        aria-label={label}
        className={className}
        wrap={className === 'table' ? 'off' : 'soft'}
        spellCheck={false}
        value={text}
        onChange={({ target }) => onChange(target.value)}
      />
      <p className="muted">{note}</p>
    </div>
  )
}
