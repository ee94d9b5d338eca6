import { median } from './report.js'

export interface Bar {
  name: string
  values: number[]
  highlighted: boolean
}

const WIDTH = 720
const ROW = 30
const TOP = 56
const LEFT = 224
const RIGHT = 60
// The page shows through, so each colour has to stand out on both white and black.
const INK = '#737b85'
const ACCENT = '#3b82f6'

/** An SVG with a bar to each median, and a line from the lowest value to the highest. */
export function barChart(title: string, note: string, bars: Bar[]): string {
  const highest = Math.max(...bars.flatMap(({ values }) => values))
  const x = (value: number) => Math.round((value / highest) * (WIDTH - LEFT - RIGHT))
  const rows = bars
    .toSorted((a, b) => median(b.values) - median(a.values))
    .map(({ name, values, highlighted }, at) => {
      const [low, high] = [x(Math.min(...values)), x(Math.max(...values))]
      const colour = highlighted ? ACCENT : INK
      return [
        `<g transform="translate(${LEFT} ${TOP + ROW * at})" fill="${colour}">`,
        `<text x="-10" y="15" text-anchor="end">${name}</text>`,
        `<rect width="${x(median(values))}" height="20" fill-opacity="0.55"/>`,
        `<path d="M${low} 5v10m0 -5H${high}m0 -5v10" stroke="${colour}" stroke-width="1.5" fill="none"/>`,
        `<text x="${high + 8}" y="15">${Math.round(median(values)).toLocaleString('en')}</text>`,
        '</g>',
      ].join('')
    })
  const height = TOP + ROW * bars.length
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img" font-family="system-ui, sans-serif" font-size="14" fill="${INK}">`,
    `<title>${title}</title>`,
    `<text y="16" font-size="16" font-weight="600">${title}</text>`,
    `<text y="36" font-size="13">${note}</text>`,
    ...rows,
    '</svg>\n',
  ].join('\n')
}
