import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { AgentError } from 'paperclip-protocol/agent'
import type { Close } from './contract.js'

// The package exports only code that downloads its files, so they are read from beside that code.
const entry = createRequire(import.meta.url).resolve('vega-datasets')
const csv = await readFile(join(entry, '../../data/sp500-2000.csv'), 'utf8')
const CLOSES = csv
  .trim()
  .split('\n')
  .slice(1)
  .map((row): Close => {
    const [date, , , , close] = row.split(',')
    return { date: date!, close: Number(close) }
  })

const invalid = (message: string) => new AgentError(message, { code: 'invalid_payload' })

/** The closes from the start of one period to the end of another. There are at least two. */
export function closesBetween(symbol: string, start_time: string, end_time: string): Close[] {
  if (!/^(\^?(SPX|GSPC)|S&?P ?500)$/i.test(symbol.trim())) {
    throw invalid(`There are no prices for "${symbol}". The only symbol is SPX, the S&P 500.`)
  }
  const start = readPeriod('start_time', start_time)
  const end = readPeriod('end_time', end_time)
  if (start.slice(0, end.length) > end) {
    throw invalid(`The start, ${start}, is after the end, ${end}. Swap them.`)
  }
  const closes = CLOSES.filter(({ date }) => date >= start && date.slice(0, end.length) <= end)
  if (closes.length < 2) {
    throw invalid(
      `${start} to ${end} has ${closes.length ? 'only one trading day' : 'no trading days'}. ` +
        `Choose at least two between ${CLOSES[0]!.date} and ${CLOSES.at(-1)!.date}.`,
    )
  }
  return closes
}

const YEAR_FIRST =
  /^(\d{4})(?:[-/.年](\d\d?)(?:[-/.月](\d\d?))?)?[年月日]?(?:[T ]\d\d?:\d\d[\d:.]* ?(?:Z|[+-][\d:]+)?)?$/i

/** Gives `2008`, `2008-09` or `2008-09-15`. A time of day is ignored: the date is as written. */
function readPeriod(field: string, text: string): string {
  const parts = YEAR_FIRST.exec(text.trim().replace(/^(\d{4})(\d\d)(\d\d)$/, '$1-$2-$3'))
  if (!parts) {
    const [, a, b] = /^\s*(\d\d?)[-/.](\d\d?)[-/.]\d+/.exec(text) ?? []
    const problem =
      Number(a) <= 12 && Number(b) <= 12
        ? 'is ambiguous: the day or the month could come first'
        : 'is not a date that begins with its year'
    throw invalid(`${field} "${text}" ${problem}. Write it like 2008-09-15.`)
  }
  const period = parts
    .slice(1)
    .filter(Boolean)
    .map((part) => part.padStart(2, '0'))
    .join('-')
  // Date rolls 30 February over into March, and gives null for month 13.
  if (!new Date(period).toJSON()?.startsWith(period)) {
    throw invalid(`${field} "${text}" is not in the calendar. Write year, month, day: 2008-09-15.`)
  }
  return period
}
