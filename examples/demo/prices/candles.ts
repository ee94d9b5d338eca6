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

export const signed = (percent: number) =>
  `${percent > 0 ? '+' : ''}${percent.toFixed(2)}%`.replace('-', '−')
