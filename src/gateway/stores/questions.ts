/** Every store indexes open questions by when they were asked, and by whom they are for. */
import { hasEnded, type AskedQuestion, type Run } from '../runs/run.js'
import { badCursor } from '../runs/bad-cursor.js'
import type { Numbered } from './paging.js'
import type { QuestionFilter } from './store.js'

/** Questions are in the order of their time, and then of their run's number. */
export type QuestionPlace = [asked_at: number, n: number]

export const openQuestion = (run: Pick<Run, 'state'>): AskedQuestion | undefined =>
  run.state.question && !hasEnded(run) ? run.state.question : undefined

/** Users' strings are written as JSON, which keeps NUL and lone surrogates distinct. */
const named = (kind: 'user' | 'scope', name: string): string => `${kind}:${JSON.stringify(name)}`

export const audienceOf = (user: string, { scope }: AskedQuestion): string =>
  scope === undefined ? named('user', user) : named('scope', scope)

/** `find` gives the first `limit` runs after a place that ask one of these audiences, or anyone. */
export async function pageOfQuestions(
  { audience, cursor, limit }: QuestionFilter,
  find: (
    audiences: string[] | undefined,
    after: QuestionPlace,
    limit: number,
  ) => Numbered[] | Promise<Numbered[]>,
): Promise<{ runs: Run[]; next_cursor: string | null }> {
  const audiences = audience && [
    named('user', audience.user),
    ...Array.from(new Set(audience.scopes), (scope) => named('scope', scope)),
  ]
  // One more than is shown tells whether there is a further page.
  const found = await find(audiences, placeIn(cursor), limit + 1)
  const last = found.length > limit ? found[limit - 1] : undefined
  return {
    runs: found.slice(0, limit),
    next_cursor: last ? `${last.state.question!.asked_at}-${last.n}` : null,
  }
}

function placeIn(cursor = '0-0'): QuestionPlace {
  const [, asked_at, n] = /^(\d{1,15})-(\d{1,15})$/.exec(cursor) ?? []
  if (n) return [Number(asked_at), Number(n)]
  throw badCursor()
}
