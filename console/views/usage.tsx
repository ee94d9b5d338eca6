import type { Client } from 'paperclip-protocol/client'
import { go, href, type Query } from '../address.js'
import { count } from '../format.js'
import { client } from '../gateway.js'
import { Choice, TimeFilter } from '../lists/filters.js'
import { List } from '../lists/list.js'
import { rangeOf } from '../lists/period.js'
import { useLive, type Source } from '../lists/use-live.js'
import { Empty } from '../parts.js'

const SHOWN = 200

/** For each grouping: its name, what a null key stands for, and the filter that finds its runs. */
const GROUPS = {
  user: { name: 'User', none: 'Erased users', filter: 'user_id' },
  agent: { name: 'Agent', none: 'No agent', filter: 'agent_id' },
  model: { name: 'Model', none: 'No model named', filter: undefined },
  tenant: { name: 'Tenant', none: 'No tenant', filter: undefined },
}
type Group = keyof typeof GROUPS
type Totals = Awaited<ReturnType<Client['usage']>>['usage']

const groupOf = ({ by = '' }: Query) => (Object.hasOwn(GROUPS, by) ? by : 'user') as Group

const usage: Source<Query, Totals> = {
  name: 'usage',
  load: async (query) => (await client.usage({ by: groupOf(query), ...rangeOf(query) })).usage,
  gapMs: 2000,
}

export function UsagePage({ query }: { query: Query }) {
  const change = (next: Query) => go('usage', { ...query, ...next })
  return (
    <>
      <h1>Usage</h1>
      <div className="filters">
        <Choice
          label="By"
          value={groupOf(query)}
          change={(by) => change({ by })}
          options={Object.entries(GROUPS).map(([by, { name }]) => [by, name])}
        />
        <TimeFilter query={query} change={change} />
      </div>
      <List name="Usage" of={useLive(usage, query)}>
        {(totals) =>
          totals.length > 0 ? (
            <UsageTable totals={totals} query={query} />
          ) : (
            <Empty title="No usage in this time">
              Tokens are counted when an agent reports them, as <code>run.usage()</code> does.
            </Empty>
          )
        }
      </List>
    </>
  )
}

function UsageTable({ totals, query }: { totals: Totals; query: Query }) {
  const { name, none, filter } = GROUPS[groupOf(query)]
  const input = totals.reduce((sum, total) => sum + total.input_tokens, 0)
  const output = totals.reduce((sum, total) => sum + total.output_tokens, 0)
  return (
    <table>
      <thead>
        <tr>
          <th>{name}</th>
          <th className="wide">Share of tokens</th>
          <th className="wide number">Runs</th>
          <th className="number">Tokens in</th>
          <th className="number">Tokens out</th>
        </tr>
      </thead>
      <tbody>
        {totals.slice(0, SHOWN).map(({ key, runs, input_tokens, output_tokens }) => {
          const share = ((input_tokens + output_tokens) / (input + output || 1)) * 100
          return (
            <tr key={JSON.stringify(key)}>
              <td className="name">
                {key === null ? (
                  <span className="muted">{none}</span>
                ) : filter ? (
                  <a href={href('runs', { ...query, by: undefined, [filter]: key })}>{key}</a>
                ) : (
                  key
                )}
              </td>
              <td className="wide muted">
                <svg className="share" aria-hidden>
                  <rect width={`${share}%`} height="100%" />
                </svg>
                {Math.round(share)}%
              </td>
              <td className="wide number">{count(runs)}</td>
              <td className="number">{count(input_tokens)}</td>
              <td className="number">{count(output_tokens)}</td>
            </tr>
          )
        })}
      </tbody>
      <tfoot>
        <tr>
          <td className="name">
            Total{' '}
            {totals.length > SHOWN && (
              <small>
                of {count(totals.length)}, with the largest {SHOWN} shown
              </small>
            )}
          </td>
          <td className="wide" colSpan={2} />
          <td className="number">{count(input)}</td>
          <td className="number">{count(output)}</td>
        </tr>
      </tfoot>
    </table>
  )
}
