import { AgentError } from 'paperclip-protocol/agent'
import type { Clause, Topic } from './contract.js'
import { mapInSteps } from './steps.js'
import { sentences, shorten } from './text.js'

const MAX_CLAUSES = 2000

const TOPICS: Record<Topic, RegExp> = {
  confidentiality: /confidential|保密/i,
  copyright: /copyright|版权|著作权/i,
  disputes: /arbitrat|governing law|governed by (the )?laws?|jurisdiction|争议|仲裁|管辖/i,
  distribution: /distribut|convey|分发/i,
  liability: /liab(le|ilit)|indemni|赔偿|责任/i,
  patents: /patent|专利/i,
  payment: /\b(pay(s|ments?|able)?|fees?|prices?|invoices?|royalt\w+)\b|支付|付款|费用|租金/i,
  termination: /terminat|终止|解除/i,
  trademarks: /trademark|商标/i,
  warranty: /warrant|担保|保证/i,
}

/** Such as `4.`, `4.2`, `Section 4:`, `第四条` or `四、`. */
const NUMBER =
  /^(?:((?:section|article|clause) [\dIVX][\dIVX.]{0,8}?)[.:]?(?: |$)|(\d{1,3}(?:\.\d{1,3}){1,4})\.?(?: |$)|(\d{1,3})[.)、．](?!\d)|(第[\d零一二三四五六七八九十百]{1,6}条)[:：、]?|([一二三四五六七八九十]{1,3})、) ?/i
const ENDS_SENTENCE = /[.:;!?。：；！？]["”)]?$/
const isHeading = (text: string) => text.length <= 80 && !/[.,:;!?。，：；！？\]>]/.test(text)

/** Undoes hard wrapping, and drops rules and boxes drawn with punctuation. */
async function paragraphs(text: string, signal: AbortSignal): Promise<string[]> {
  const found: string[] = []
  let previous = ''
  await mapInSteps(text.split(/\r\n?|\n/), signal, (raw) => {
    const line = raw.replace(/\s+/g, ' ').replace(/^[ *#=_-]{1,200}$|^[ *#]+| ?\*? ?$/g, '')
    // A wrapped line may happen to begin with a number: "as set out in section\n7. The …".
    const numbered = NUMBER.test(line) && (previous.length < 50 || !/[a-z,]$/.test(previous))
    const titled =
      NUMBER.test(previous) &&
      isHeading(previous.replace(NUMBER, '')) &&
      !/^[a-z]/.test(line) &&
      previous.length < 50
    if (line && (!previous || numbered || titled || /[。！？]$/.test(previous))) found.push(line)
    else if (line) found[found.length - 1] += (/[\u3000-\uffef]$/.test(previous) ? '' : ' ') + line
    previous = line
  })
  return found
}

/** A clause begins at a number or a heading. In a text without numbers, each paragraph is one. */
export async function splitClauses(text: string, signal: AbortSignal): Promise<Clause[]> {
  const all = await paragraphs(text, signal)
  const numbered = all.some((paragraph) => NUMBER.test(paragraph))
  const drafts: { number: string | null; lead: string; parts: string[] }[] = []
  let underHeading = false

  await mapInSteps(all, signal, (paragraph) => {
    const match = NUMBER.exec(paragraph)
    const number = match?.slice(1).find(Boolean) ?? null
    const lead = paragraph.slice(match?.[0].length)
    const last = drafts.at(-1)
    // A heading with no text of its own goes with the clause that follows it.
    const heading =
      !number &&
      isHeading(lead) &&
      !(last?.number && last.parts.length === 1 && isHeading(last.lead))
    if (last && underHeading && (number || heading)) Object.assign(last, { number, lead })
    else if (!last || number || heading || !(numbered || underHeading)) {
      drafts.push({ number, lead, parts: [] })
    }
    drafts.at(-1)!.parts.push(paragraph)
    underHeading = heading
    if (drafts.length > MAX_CLAUSES) {
      const message = `The text has more than ${MAX_CLAUSES} clauses. Send it in parts.`
      throw new AgentError(message, { code: 'invalid_payload' })
    }
  })

  return mapInSteps(drafts, signal, ({ number, lead, parts }) => {
    const text = parts.join('\n')
    return {
      number,
      title: shorten(sentences((lead || text).slice(0, 200))[0]!.replace(/[.。]$/, ''), 72),
      text,
      topics: (Object.keys(TOPICS) as Topic[]).filter((topic) => TOPICS[topic].test(text)),
    }
  })
}

/** A clause's sentences, without its number and headings. */
export function statements({ title, text }: Clause): string[] {
  const all = text.split('\n').flatMap((paragraph) => sentences(paragraph.replace(NUMBER, '')))
  // A heading may end in a full stop too, but its longer words are capitalised.
  const whole = all.filter(
    (sentence) =>
      ENDS_SENTENCE.test(sentence) &&
      !(sentence === `${title}.` && !/ [a-z]{5}|\d/.test(title) && all.length > 1),
  )
  return whole.length > 0 ? whole : all
}
