import type { Usage } from 'paperclip-protocol'

export const count = (value: number): string => value.toLocaleString('en')

export const tokens = ({ input_tokens, output_tokens }: Usage): string =>
  `${count(input_tokens)} in, ${count(output_tokens)} out`

export function duration(ms: number): string {
  if (ms < 10) return `${Math.max(0, Number(ms.toFixed(1)))} ms`
  if (ms < 999.5) return `${Math.round(ms)} ms`
  if (ms < 60_000) return `${(ms / 1000).toFixed(ms < 10_000 ? 2 : 1)} s`
  const minutes = Math.floor(ms / 60_000)
  if (minutes < 60) return `${minutes} min ${Math.floor(ms / 1000) % 60} s`
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`
}

/** The time of day, with the date unless it is today. */
export function moment(time: string | number): string {
  const date = new Date(time)
  const clock = date.toLocaleTimeString(undefined, { hourCycle: 'h23' })
  if (date.toDateString() === new Date().toDateString()) return clock
  return `${date.toLocaleDateString(undefined, { month: 'short', day: 'numeric' })}, ${clock}`
}

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}…` : text

/** An id begins with its time, so it takes this much to tell runs of one minute apart. */
export const shortId = (id: string): string => id.slice(0, 16)

export const isLive = (status: string): boolean =>
  !['completed', 'failed', 'cancelled'].includes(status)
