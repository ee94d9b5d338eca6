import { useLayoutEffect, useRef } from 'react'
import uPlot from 'uplot'
import { signed, type Candle, type Range } from './candles.js'
import { colour, FONT, paint, type Analysis } from './paint.js'

interface Props {
  candles: Candle[]
  range?: Range
  analysis?: Analysis
  onSelect: (range: Range) => void
}

const month = new Intl.DateTimeFormat('en', { month: 'short', year: 'numeric', timeZone: 'UTC' })

export function Chart({ candles, range, analysis, onSelect }: Props) {
  const box = useRef<HTMLDivElement>(null)
  const plot = useRef<uPlot>(null)
  // The plot outlives a render, so its callbacks read the props from here.
  const latest = useRef({ range, analysis, onSelect })

  useLayoutEffect(() => {
    latest.current = { range, analysis, onSelect }
  })

  useLayoutEffect(() => {
    if (candles.length === 0) return
    const element = box.current!
    const size = () => ({ width: element.clientWidth, height: element.clientHeight })
    const axis = { font: `12px ${FONT}`, stroke: () => colour('muted'), ticks: { show: false } }
    const monthAt = (index: number) => month.format(new Date(candles[index]!.date))
    const u = new uPlot(
      {
        ...size(),
        padding: [14, 16, 0, 0],
        legend: { show: false },
        cursor: { y: false, points: { show: false }, drag: { x: false, setScale: false } },
        // x is the candle's index, so weekends leave no gaps.
        scales: { x: { time: false, range: [-1, candles.length] } },
        axes: [
          {
            ...axis,
            size: 32,
            gap: 10,
            splits: (u) => monthStarts(candles, u.width / 90),
            grid: { show: false },
            values: (_, at) => at.map(monthAt),
          },
          { ...axis, size: 46, space: 50, grid: { width: 1, stroke: () => colour('line') } },
        ],
        // The lows and highs only set the scale: `paint` draws the candles.
        series: [{}, ...[0, 1].map(() => ({ paths: () => null, points: { show: false } }))],
        hooks: { draw: [(u) => paint(u, candles, latest.current.range, latest.current.analysis)] },
      },
      [[...candles.keys()], candles.map(({ low }) => low), candles.map(({ high }) => high)],
      element,
    )
    plot.current = u
    onDrag(u, (from, to) =>
      latest.current.onSelect({ start_time: candles[from]!.date, end_time: candles[to]!.date }),
    )

    const resizes = new ResizeObserver(() => u.setSize(size()))
    resizes.observe(element)
    const theme = matchMedia('(prefers-color-scheme: dark)')
    theme.onchange = () => u.redraw(false)
    return () => {
      theme.onchange = plot.current = null
      resizes.disconnect()
      u.destroy()
    }
  }, [candles])

  useLayoutEffect(() => plot.current?.redraw(false), [range, analysis])

  const shown = candles[0] ? ` of ${candles[0].date} to ${candles.at(-1)!.date}` : ''
  const marked = analysis
    ? `, marked ${signed(analysis.return_percent)} from ${analysis.first.date} to ${analysis.last.date}`
    : ''
  return <div ref={box} className="chart" role="img" aria-label={`Daily prices${shown}${marked}`} />
}

/** The first candle of each month, thinned evenly to `most`. */
function monthStarts(candles: Candle[], most: number): number[] {
  const monthOf = (index: number) => candles[index]?.date.slice(0, 7)
  const starts = [...candles.keys()].filter((index) => monthOf(index) !== monthOf(index - 1))
  return starts.filter((_, place) => place % Math.ceil(starts.length / most) === 0)
}

/** uPlot's own selection knows only the mouse. Pointer events cover fingers and pens too. */
function onDrag(u: uPlot, done: (from: number, to: number) => void) {
  const { over } = u
  over.onpointerdown = (down) => {
    if (down.button !== 0) return
    const { left, width, height } = over.getBoundingClientRect()
    const span = (event: PointerEvent) => {
      const ends = [down, event].map(({ clientX }) => Math.min(Math.max(clientX - left, 0), width))
      return [Math.min(...ends), Math.max(...ends)] as const
    }
    const shade = ([from, to]: readonly [number, number]) =>
      u.setSelect({ left: from, width: to - from, top: 0, height }, false)

    over.setPointerCapture(down.pointerId)
    over.onpointermove = (move) => shade(span(move))
    over.onpointerup = (up) => {
      const [from, to] = span(up)
      if (to - from > 3 && u.posToIdx(from) < u.posToIdx(to)) done(u.posToIdx(from), u.posToIdx(to))
    }
    over.onlostpointercapture = () => {
      over.onpointermove = over.onpointerup = null
      shade([0, 0])
    }
  }
}
