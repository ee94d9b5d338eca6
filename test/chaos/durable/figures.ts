import { runFigures } from '../figures.js'
import type { History } from './check.js'

export function figures({ runs, ledger }: History) {
  const began = ledger.filter(({ what }) => what === 'began')
  const journals = runs.map(({ stored }) => stored ?? [])
  const events = journals.flat()
  const results = events.flatMap(({ event, payload }) =>
    event === 'completed' ? Object.values(payload.data.results) : [],
  )
  return {
    ...runFigures(runs as any),
    answers: runs.flatMap(({ answers = [] }) => answers).length,
    steps: events.filter(({ event }) => event === 'paperclip_step').length,
    bodies_begun_again: began.length - new Set(began.map(({ step_key }) => step_key)).size,
    once_bodies: began.filter(({ once }) => once).length,
    once_interrupted: results.filter((result) => result === 'interrupted').length,
    wakes: journals.flatMap((journal) => {
      const turns = journal.filter(({ event }) => event === 'started' || event === 'retrying')
      return turns.filter(({ event }, at) => event === 'started' && turns[at - 1]?.event === event)
    }).length,
  }
}
