const POSITIVE = `amazing awesome beautiful best better brilliant clean comfortable delicious
  delighted easy enjoy enjoyed excellent fantastic fast favorite favourite friendly glad good great
  happy helpful impressed impressive love loved lovely loves nice perfect perfectly pleasant pleased
  prompt quick quickly recommend recommended reliable satisfied smooth solid sturdy superb useful
  wonderful works worth`
const NEGATIVE = `angry annoying awful bad badly broke broken buggy confusing crash crashed crashes
  damaged defective delayed difficult dirty disappointed disappointing dislike fail failed fails
  faulty flimsy frustrating hate hated horrible late missing noisy overpriced poor poorly problem
  problems rude scratched slow terrible ugly uncomfortable unhappy unhelpful unreliable useless
  waste wobbly worse worst wrong`

const WEIGHTS = new Map([
  ...POSITIVE.split(/\s+/).map((word) => [word, 1] as const),
  ...NEGATIVE.split(/\s+/).map((word) => [word, -1] as const),
])
const NEGATION =
  /^(not|no|never|nothing|neither|nor|hardly|without|cannot|\w+n't|(do|does|did|is|was|ca|wo|would)nt)$/
const CLAUSE_END = /^([.,;:!?\n]|but|however|though|although)$/
/** How many words after a negation it still turns. */
const REACH = 3

export interface Sentiment {
  label: 'positive' | 'negative' | 'neutral'
  /** Positive less negative words, over both: from -1 to 1. */
  score: number
  /** The words that counted, each once. A negated one has `not` before it. */
  positive: string[]
  negative: string[]
}

export function classify(text: string): Sentiment {
  const found = { positive: [] as string[], negative: [] as string[] }
  const words = text
    .toLowerCase()
    .replaceAll('’', "'")
    .match(/\p{L}+(?:'\p{L}+)?|[.,;:!?\n]/gu)
  let negated = 0
  for (const word of words ?? []) {
    const weight = (WEIGHTS.get(word) ?? 0) * (negated ? -1 : 1)
    if (weight) found[weight > 0 ? 'positive' : 'negative'].push(negated ? `not ${word}` : word)
    if (NEGATION.test(word)) negated = REACH
    else if (word === 'only' || CLAUSE_END.test(word)) negated = 0
    else if (negated) negated--
  }
  const [good, bad] = [found.positive.length, found.negative.length]
  return {
    label: good > bad ? 'positive' : good < bad ? 'negative' : 'neutral',
    score: Number(((good - bad) / (good + bad || 1)).toFixed(2)),
    positive: [...new Set(found.positive)],
    negative: [...new Set(found.negative)],
  }
}
