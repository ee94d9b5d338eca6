/** Words and sentences, in English and Chinese. */
import { mapInSteps } from './steps.js'

const STOP_WORDS = new Set(
  `a all also an and any are as at be been but by can do does each for from has have if in into is
  it its may must no not of on one only or other our shall so such than that the their them then
  there these they this those to under use was we were when which who will with would you your
  的 了 和 与 及 或 在 是 对 由 以 为 本 其 您 该 应 向 中 任何 可以 以及 应当`.split(/\s+/),
)

const segmenter = new Intl.Segmenter('zh', { granularity: 'word' })
const HAN = /\p{sc=Han}/u
// The segmenter slows down on long strings, so it gets only short runs of Chinese.
const WORD = /\p{sc=Han}{1,100}|\d{1,20}(?:[.,]\d{1,20}){1,6}|[^\P{L}\p{sc=Han}]{1,100}|\d{1,100}/gu

export function words(text: string): string[] {
  return (text.normalize('NFKC').toLowerCase().match(WORD) ?? []).flatMap((run) =>
    HAN.test(run) ? Array.from(segmenter.segment(run), ({ segment }) => segment) : run,
  )
}

export const isKeyword = (word: string): boolean => word.length > 1 && !STOP_WORDS.has(word)

export function sentences(text: string): string[] {
  return text
    .split(/\n|(?<=[。！？])(?![”」）])|(?<=[^\s.]{2}[.!?]["”)]?) (?=[\p{Lu}"“])/u)
    .map((sentence) => sentence.trim())
    .filter(Boolean)
}

/** Joins two pieces of text with a space, unless they are Chinese, which needs none. */
export function joinText(left: string, right: string): string {
  return !left || /[\u3000-\u9fff\uff00-\uffef]/.test(left.at(-1)!)
    ? left + right
    : `${left} ${right}`
}

/** Cuts text to `length` characters, the ellipsis included, between words where it can. */
export function shorten(text: string, length: number): string {
  if (text.length <= length) return text
  return text.slice(0, length - 1).replace(/[ ,;:]{1,3}\w{0,20}$|[\ud800-\udbff]$/, '') + '…'
}

/** The `limit` keys with the highest values. */
export function top(scores: Iterable<[string, number]>, limit: number): string[] {
  return [...scores]
    .sort((a, b) => b[1] - a[1])
    .slice(0, limit)
    .map(([key]) => key)
}

/** Counts the words of a text of any length, a piece at a time. */
export async function countWords(text: string, signal: AbortSignal): Promise<Map<string, number>> {
  const counts = new Map<string, number>()
  await mapInSteps(text.match(/.{1,2000}\S{0,100}/gsu) ?? [], signal, (piece) => {
    for (const word of words(piece)) counts.set(word, (counts.get(word) ?? 0) + 1)
  })
  return counts
}
