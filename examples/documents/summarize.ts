import { statements } from './clauses.js'
import type { Clause } from './contract.js'
import { mapInSteps } from './steps.js'
import { countWords, isKeyword, shorten, top, words } from './text.js'

/**
 * Picks, in their own order, the sentences that are richest in the document's frequent words. A word
 * counts for less once a picked sentence has it, so that the summary does not repeat itself.
 */
export async function summarize(clauses: Clause[], maxLength: number, signal: AbortSignal) {
  const all = [...new Set((await mapInSteps(clauses, signal, statements)).flat())]
  const counts = [...(await countWords(all.join('\n'), signal))].filter(([word]) => isKeyword(word))
  const weights = new Map(counts.map(([word, times]) => [word, Math.log(1 + times)]))
  let candidates = await mapInSteps(all, signal, (text, place) => ({
    text,
    place,
    keywords: [...new Set(words(text.slice(0, 1000)).filter(isKeyword))],
  }))

  const picked: typeof candidates = []
  // Each sentence is charged for a space after it, which the last does not need.
  let room = Math.floor(maxLength) + 1
  let firstScore: number | undefined
  while (candidates.length > 0 && picked.length < 50) {
    const scores = await mapInSteps(candidates, signal, ({ text, keywords }) => {
      const weight = keywords.reduce((sum, word) => sum + (weights.get(word) ?? 0), 0)
      // Several sentences say more than one long one, and one that breaks off says least.
      const fit =
        text.length >= room || /[:：]$/.test(text) ? 0.25 : text.length > maxLength / 2 ? 0.75 : 1
      return (fit * weight) / (keywords.length + 8)
    })
    const score = scores.reduce((a, b) => Math.max(a, b))
    // A short summary is better than one that is padded with whatever still fits.
    if (score < (firstScore ??= score) * 0.45) break
    const best = candidates[scores.indexOf(score)]!
    picked.push({ ...best, text: shorten(best.text, room - 1) })
    room -= best.text.length + 1
    for (const word of best.keywords) weights.set(word, (weights.get(word) ?? 0) / 2)
    candidates = candidates.filter((other) => other !== best && other.text.length < room)
  }

  return {
    sentences: picked.sort((a, b) => a.place - b.place).map(({ text }) => text),
    keywords: top(counts, 8),
  }
}
