import { statements } from './clauses.js'
import type { Clause, Difference } from './contract.js'
import { mapInSteps } from './steps.js'
import { countWords, isKeyword, shorten, top } from './text.js'

/** Clauses that share less vocabulary than this are taken to be unrelated. */
const MIN_SIMILARITY = 0.2
const MIN_SPLIT_SIMILARITY = 0.3

type Weights = Map<string, number>
interface Entry {
  clause: Clause
  /** The text without its number, so that renumbering is no change. */
  wording: string
  counts: Weights
  match?: { entry: Entry; similarity: number }
}

/** Pairs each clause with the one most like it (TF-IDF cosine), and reports what differs. */
export async function compare(older: Clause[], newer: Clause[], signal: AbortSignal) {
  const before = await toEntries(older, signal)
  const after = await toEntries(newer, signal)

  await mapInSteps(before, signal, (entry) => {
    const twin = after.find((other) => !other.match && other.wording === entry.wording)
    if (twin) pair(entry, twin, 1)
  })

  const all = [...before, ...after]
  const spread: Weights = new Map()
  await mapInSteps(all, signal, ({ counts }) => {
    for (const word of counts.keys()) spread.set(word, (spread.get(word) ?? 0) + 1)
  })
  const weigh = ([word, times]: [string, number]): [string, number] => [
    word,
    (1 + Math.log(times)) *
      Math.log(1 + all.length / spread.get(word)!) *
      (isKeyword(word) ? 1 : 0.3),
  ]
  const vectors = (entries: Entry[]) =>
    mapInSteps(
      entries.filter(({ match }) => !match),
      signal,
      (entry) => ({ entry, vector: normalize([...entry.counts].map(weigh)) }),
    )

  const targets = await vectors(after)
  const options = await mapInSteps(await vectors(before), signal, ({ entry, vector }) =>
    targets
      .map((target) => ({ entry, other: target.entry, similarity: dot(vector, target.vector) }))
      .filter(({ similarity }) => similarity >= MIN_SIMILARITY)
      .sort((a, b) => b.similarity - a.similarity)
      .slice(0, 5),
  )
  const ranked = options.flat().sort((a, b) => b.similarity - a.similarity)
  for (const { entry, other, similarity } of ranked) {
    if (!entry.match && !other.match) pair(entry, other, similarity)
  }
  // One old clause may have been split into several new ones.
  for (const { entry, other, similarity } of ranked) {
    const split = similarity >= MIN_SPLIT_SIMILARITY && entry.wording !== other.wording
    if (split) other.match ??= { entry, similarity }
  }

  const surplus = (entry: Entry, other: Entry) => {
    const extra = [...entry.counts].filter(([word, times]) => times > (other.counts.get(word) ?? 0))
    return top(
      extra.map(([word, times]) => weigh([word, times - (other.counts.get(word) ?? 0)])),
      8,
    )
  }
  const edited = after.filter(({ wording, match }) => wording !== match?.entry.wording)
  const differences = await mapInSteps(edited, signal, (entry): Difference => {
    if (!entry.match) return { change: 'added', after: quote(entry) }
    return {
      change: 'changed',
      before: quote(entry.match.entry),
      after: quote(entry),
      similarity: Number(entry.match.similarity.toFixed(2)),
      words_removed: surplus(entry.match.entry, entry),
      words_added: surplus(entry, entry.match.entry),
    }
  })
  await mapInSteps(before, signal, (entry) => {
    if (!entry.match) differences.push({ change: 'removed', before: quote(entry) })
  })
  return { differences, unchanged: after.length - edited.length }
}

async function toEntries(clauses: Clause[], signal: AbortSignal): Promise<Entry[]> {
  const entries: Entry[] = []
  for (const clause of clauses) {
    const wording = clause.text.replace(clause.number ?? '', '').replace(/\s+/g, ' ')
    entries.push({ clause, wording, counts: await countWords(wording, signal) })
  }
  return entries
}

function pair(one: Entry, other: Entry, similarity: number): void {
  one.match = { entry: other, similarity }
  other.match = { entry: one, similarity }
}

/** Quotes the first sentence that the clause's counterpart lacks. */
function quote({ clause, match }: Entry) {
  const shared = new Set(match && statements(match.entry.clause))
  const own = statements(clause).filter((sentence) => !shared.has(sentence))
  const excerpt = own[0] ?? clause.text
  return { number: clause.number, title: clause.title, excerpt: shorten(excerpt, 200) }
}

function normalize(weights: [string, number][]): Weights {
  const length = Math.sqrt(weights.reduce((sum, [, weight]) => sum + weight ** 2, 0))
  return new Map(weights.map(([word, weight]) => [word, weight / length]))
}

function dot(a: Weights, b: Weights): number {
  if (a.size > b.size) return dot(b, a)
  let sum = 0
  for (const [word, weight] of a) sum += weight * (b.get(word) ?? 0)
  return sum
}
