import { expect, it } from 'vitest'
import { Journal } from '../../src/gateway/runs/journal.js'

function journalAt(state: object) {
  const written: any[] = []
  const run = { header: { id: 'pc-1' }, state: { last_seq: 0, journal_bytes: 0, ...state } }
  const append = async (entries: any[]) => void written.push(...entries)
  return { journal: new Journal({ run, append } as any), written }
}

it.each([
  [{ last_seq: 999_990 }, '1,000,000 events'],
  [{ journal_bytes: 256 * 2 ** 20 - 2_000 }, '256 MiB'],
])('takes events up to its limit, and then names it: %j', (state, name) => {
  const { journal, written } = journalAt(state)
  const said = Array.from({ length: 30 }, () => journal.writeFromAgent('delta', { text: 'x' }, {}))
  expect(written.length).toBeGreaterThan(0)
  expect(said.at(-1)).toContain(name)
  expect(journal.state.last_seq).toBeLessThan(1_000_000)
  expect(journal.state.journal_bytes).toBeLessThanOrEqual(256 * 2 ** 20)
})
