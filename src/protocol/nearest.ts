import { distance } from 'fastest-levenshtein'

const fold = (name: string): string => name.slice(0, 128).toLowerCase().replace(/[-_]/g, '')

/** The candidate that `name` most resembles, whatever their case and separators. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined
  let bestDistance = Infinity
  for (const candidate of candidates) {
    const apart = distance(fold(name), fold(candidate))
    if (apart < bestDistance) [best, bestDistance] = [candidate, apart]
  }
  return best
}

/** A clause such as ` (the nearest is "text")`, or nothing if there are no candidates. */
export function nearestHint(name: string, candidates: Iterable<string>): string {
  const match = nearest(name, candidates)
  return match === undefined ? '' : ` (the nearest is "${match}")`
}
