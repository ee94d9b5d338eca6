import type { Report } from './contract.js'

const format = (options: Intl.NumberFormatOptions) => {
  const formatter = new Intl.NumberFormat('en', options)
  // Given a decimal string, Intl keeps every digit.
  return (value: string | number) => formatter.format(value as number).replace('-', '−')
}
const list = new Intl.ListFormat('en')
const money = format({ minimumFractionDigits: 2 })
const signedMoney = format({ minimumFractionDigits: 2, signDisplay: 'exceptZero' })
const signed = format({ minimumFractionDigits: 1, signDisplay: 'exceptZero' })

export function ReportView({ total, columns, periods, top_movers, notes }: Report) {
  const [before, after] = periods.slice(-2).map(({ period }) => period)
  return (
    <>
      <dl className="figures">
        <div>
          <dt>Total of {list.format(columns.map((name) => `“${name}”`))}</dt>
          <dd>{money(total)}</dd>
        </div>
      </dl>
      <Changes
        caption="By period"
        headings={['Period', 'Sales']}
        rows={periods.map((row) => ({ ...row, name: row.period, amount: row.total }))}
      />
      {top_movers.length > 0 && (
        <Changes
          caption={`Top movers since ${before}`}
          headings={['Item', after!]}
          rows={top_movers.map((row) => ({ ...row, name: row.item, amount: row.after }))}
        />
      )}
      {notes.length > 0 && (
        <ul className="notes muted" aria-label="Notes">
          {notes.map((note, index) => (
            <li key={index}>{note}</li>
          ))}
        </ul>
      )}
    </>
  )
}

interface Props {
  caption: string
  headings: string[]
  rows: { name: string; amount: string; change: string | null; change_percent: number | null }[]
}

function Changes({ caption, headings, rows }: Props) {
  return (
    <div className="scroll" role="group" aria-label={caption} tabIndex={0}>
      <table>
        <caption>{caption}</caption>
        <thead>
          <tr>
            {[...headings, 'Change', '%'].map((heading) => (
              <th key={heading} scope="col">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ name, amount, change, change_percent }) => {
            const tone = ['negative', undefined, 'positive'][Math.sign(Number(change)) + 1]
            return (
              <tr key={name}>
                <th scope="row">{name}</th>
                <td>{money(amount)}</td>
                <td className={tone}>{change === null ? '–' : signedMoney(change)}</td>
                <td className={tone}>{change_percent === null ? '–' : signed(change_percent)}</td>
              </tr>
            )
          })}
        </tbody>
      </table>
    </div>
  )
}
