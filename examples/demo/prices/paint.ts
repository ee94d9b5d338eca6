import type { OutputOf } from 'paperclip-protocol'
import type uPlot from 'uplot'
import type { klineAnalyzer } from '../../kline-analyzer/contract.js'
import { signed, type Candle, type Range } from './candles.js'

export type Analysis = OutputOf<typeof klineAnalyzer, 'analyze_range'>

export const FONT = 'Inter, system-ui, sans-serif'
export const colour = (name: string) =>
  getComputedStyle(document.body).getPropertyValue(`--${name}`)

/** Draws the chosen range, the candles, and the analysis over them. Sizes are in canvas pixels. */
export function paint(u: uPlot, candles: Candle[], range?: Range, analysis?: Analysis) {
  const { ctx, bbox } = u
  const px = devicePixelRatio
  const x = (index: number) => u.valToPos(index, 'x', true)
  const y = (price: number) => u.valToPos(price, 'y', true)
  const step = x(1) - x(0)
  ctx.save()

  if (range) {
    const from = candles.findIndex(({ date }) => date >= range.start_time)
    const to = candles.findLastIndex(({ date }) => date <= range.end_time)
    ctx.fillStyle = colour('wash')
    if (from >= 0 && to > from)
      ctx.fillRect(x(from - 0.5), bbox.top, (to - from + 1) * step, bbox.height)
  }

  const [up, down] = [colour('up'), colour('down')]
  const half = Math.floor(step * 0.35)
  for (const [index, { open, high, low, close }] of candles.entries()) {
    const middle = Math.round(x(index))
    const [top, bottom] = [y(Math.max(open, close)), y(Math.min(open, close))]
    ctx.fillStyle = close >= open ? up : down
    ctx.fillRect(middle, y(high), 1, y(low) - y(high))
    ctx.fillRect(middle - half, top, 2 * half + 1, Math.max(bottom - top, 1))
  }

  type Close = Analysis['first']
  const at = (day: Close) =>
    [x(candles.findIndex(({ date }) => date === day.date)), y(day.close)] as const

  function line(from: Close, to: Close, ink: string, dash: number[]) {
    ctx.strokeStyle = ctx.fillStyle = ink
    ctx.lineWidth = 1.5 * px
    ctx.setLineDash(dash)
    ctx.stroke(new Path2D(`M${at(from).join()} L${at(to).join()}`))
    for (const day of [from, to]) {
      ctx.beginPath()
      ctx.arc(...at(day), 4 * px, 0, 2 * Math.PI)
      ctx.fill()
    }
  }

  function label(text: string, middle: number, top: number, ink: string) {
    Object.assign(ctx, {
      font: `600 ${12 * px}px ${FONT}`,
      textAlign: 'left',
      textBaseline: 'middle',
    })
    const width = ctx.measureText(text).width + 16 * px
    const left = Math.max(bbox.left, Math.min(middle - width / 2, bbox.left + bbox.width - width))
    ctx.fillStyle = ink
    ctx.beginPath()
    ctx.roundRect(left, top, width, 22 * px, 5 * px)
    ctx.fill()
    ctx.fillStyle = colour('card')
    ctx.fillText(text, left + 8 * px, top + 11.5 * px)
  }

  if (analysis) {
    const { first, last, return_percent, max_drawdown: fall } = analysis
    if (fall.percent < 0) {
      const [left, top] = at(fall.trough)
      line(fall.peak, fall.trough, colour('ink'), [4 * px, 4 * px])
      label(
        `Deepest fall ${signed(fall.percent)}`,
        left,
        Math.min(top + 12 * px, bbox.top + bbox.height - 15 * px),
        colour('ink'),
      )
    }
    line(first, last, colour('accent'), [])
    label(
      `Return ${signed(return_percent)}`,
      (at(first)[0] + at(last)[0]) / 2,
      bbox.top - 11 * px,
      colour('accent'),
    )
  }
  ctx.restore()
}
