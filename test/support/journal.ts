import { expect } from 'vitest'

const ENDINGS = ['completed', 'failed', 'cancelled']

export const names = (events: any[]): string[] => events.map(({ event }) => event)

/** Asserts what holds for every whole journal: one run, no gap or repeat, and one ending, last. */
export function checkJournal(events: any[]): any[] {
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1))
  expect(new Set(events.map(({ paperclip_id }) => paperclip_id)).size).toBe(1)
  expect(events.filter(({ event }) => ENDINGS.includes(event))).toEqual([events.at(-1)])
  expect(events.filter(({ timestamp }) => Number.isNaN(Date.parse(timestamp)))).toEqual([])
  return events
}

/** The text that a reader ends with: a retry discards what came before it. */
export function textOf(events: any[]): string {
  return events
    .slice(names(events).lastIndexOf('retrying') + 1)
    .filter(({ event }) => event === 'delta')
    .map(({ payload }) => payload.text)
    .join('')
}
