export interface Candle {
  date: string
  open: number
  high: number
  low: number
  close: number
}

/** Both days are included. */
export interface Range {
  start_time: string
  end_time: string
}

/** The file that the agent reads too. */
export async function loadCandles(): Promise<Candle[]> {
  const response = await fetch('data/sp500-2000.csv')
  if (!response.ok) throw new Error(`HTTP ${response.status}`)
  const rows = (await response.text()).trim().split('\n').slice(1)
  return rows.map((row) => {
    const [date, open, high, low, close] = row.split(',')
    return { date: date!, open: +open!, high: +high!, low: +low!, close: +close! }
  })
}

export const within = (candles: Candle[], { start_time, end_time }: Range) =>
  candles.filter(({ date }) => date >= start_time && date <= end_time)

/** The first and last trading days of a range, and a zoom that shows them with room on each side. */
export function frame(candles: Candle[], range: Range) {
  const days = within(candles, range)
  if (days.length < 2) return undefined
  const first = candles.indexOf(days[0]!)
  const widened = (by: number): Range => {
    const shown = candles.slice(Math.max(first - by, 0), first + days.length + by)
    return { start_time: shown[0]!.date, end_time: shown.at(-1)!.date }
  }
  return { dates: widened(0), zoom: widened(5 + Math.round(days.length / 5)) }
}

export const signed = (percent: number) =>
  `${percent > 0 ? '+' : ''}${percent.toFixed(2)}%`.replace('-', '−')
