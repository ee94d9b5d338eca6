/** Whatever came from a gateway or an agent is printed through here, so that it stays text. */

/** Control characters but tab and newline, and those that reorder what follows them. */
const UNSAFE = /(?![\t\n])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu

/** Spells out what a terminal would obey. Inside JSON, the spelling keeps the value. */
export function plain(text: string): string {
  return text.replace(
    UNSAFE,
    (unsafe) => `\\u${unsafe.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )
}

export const line = (text: string): string => plain(text.replace(/[\t\r\n]+/g, ' '))

const BAR_WIDTH = 20

export function progressBar(percent: number): string {
  const filled = '█'.repeat(Math.round((percent / 100) * BAR_WIDTH))
  return `${filled.padEnd(BAR_WIDTH, '░')} ${Math.round(percent)}%`
}

export function print(text: string): void {
  process.stdout.write(`${plain(text)}\n`)
}

/** Indented on a terminal, and one line in a pipe. */
export function printJson(value: unknown): void {
  print(JSON.stringify(value ?? null, null, process.stdout.isTTY ? 2 : undefined))
}

export function printTable(rows: string[][]): void {
  const cells = rows.map((row) => row.map(line))
  const widths: number[] = []
  for (const row of cells) {
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)))
  }
  for (const row of cells) {
    print(
      row
        .map((cell, column) => cell.padEnd(widths[column]!))
        .join('  ')
        .trimEnd(),
    )
  }
}
