import { Cron, CronPattern } from 'croner'

/**
 * With `no-wildcard`, a line such as `30 2,14 * * *` names times of day, as `30 2 * * *` does. Each
 * then comes once on a night when the clocks change. By default croner would drop or repeat it.
 */
const SYNTAX = { mode: '5-or-6-parts', fixedTimeRule: 'no-wildcard' } as const

/** The ticks of a cron line in a time zone, in milliseconds since 1970. */
export class Timetable {
  readonly #cron: Cron

  /** Throws if `line` is not a cron line. */
  constructor(line: string, timezone: string) {
    // Cron itself would take any text with a colon for a single date.
    this.#cron = new Cron(new CronPattern(line, timezone, SYNTAX).pattern, { ...SYNTAX, timezone })
  }

  /** The first tick after `time`, or Infinity. */
  next(time: number): number {
    return this.#cron.nextRun(new Date(time))?.getTime() ?? Infinity
  }

  /** The last tick after `after`, up to and with `until`. Each step halves the span that is left. */
  latest(after: number, until: number): number | undefined {
    let found: number | undefined
    let end = until
    for (let tick = this.next(after); tick <= end; tick = this.next(found)) {
      const middle = Math.floor((tick + end) / 2)
      const later = this.next(middle)
      found = later <= end ? later : tick
      if (later > end) end = middle
    }
    return found
  }
}
