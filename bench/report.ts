/** The nearest-rank percentile, so always a value that was measured. */
export function percentile(values: number[], percent: number): number {
  const sorted = values.toSorted((a, b) => a - b)
  return sorted[Math.ceil((percent * sorted.length) / 100) - 1] ?? NaN
}

export const median = (values: number[]): number => percentile(values, 50)

/** Such as `0.52 (0.48–0.55)`: the median, then the lowest and the highest. */
export function withSpread(values: number[], decimals: number): string {
  const show = (value: number) => value.toFixed(decimals)
  return `${show(median(values))} (${show(Math.min(...values))}–${show(Math.max(...values))})`
}

/** Prints Markdown, ready for docs/reference/performance.md. */
export function printTable(title: string, rows: Record<string, string | number>[]): void {
  const columns = Object.keys(rows[0]!)
  const body = rows.map((row) => columns.map((column) => String(row[column])))
  const widths = columns.map((column, at) =>
    Math.max(column.length, ...body.map((cells) => cells[at]!.length)),
  )
  console.log(`\n${title}\n`)
  for (const cells of [columns, widths.map((width) => '-'.repeat(width)), ...body]) {
    console.log(`| ${cells.map((cell, at) => cell.padEnd(widths[at]!)).join(' | ')} |`)
  }
}

export function printTarget(target: string, met: boolean): void {
  console.log(`\nTarget: ${target}. ${met ? 'Met' : 'Missed'}.`)
}
