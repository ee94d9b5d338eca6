/** Finds the question that a run should show for the runs below it. */
import { isEnding } from '../../protocol/flow.js'
import type { Question, RunEvent } from '../../protocol/messages.js'
import { PAPERCLIP_ID } from '../../protocol/names.js'
import type { RunStore } from '../stores/store.js'
import { childrenOf, wantsChild } from './family.js'
import type { ChildNews } from './machine/types.js'
import { isChildOf, shownQuestion, type ChildQuestion, type Run } from './run.js'
import { readQuestion } from './views.js'

type Member = Pick<Run, 'header' | 'state'>

/** The run that asks, and its own id for the question, if this is the id of one that shows above it. */
export function askerOf(shownId: string): { id: string; question_id: string } | undefined {
  const colon = shownId.indexOf(':')
  const id = shownId.slice(0, colon)
  return PAPERCLIP_ID.test(id) ? { id, question_id: shownId.slice(colon + 1) } : undefined
}

export async function readChildNews(runs: RunStore, parent: Member): Promise<ChildNews> {
  const shown = parent.state.child_question
  const found = shown && (await runs.get(shown.child_id))
  const child = found && isChildOf(found.header, parent.header) ? found : undefined
  if (!shown || !child) return { about: shown?.seq, asking: await oldestAsking(runs, parent) }
  if (shownQuestion(child.state)?.seq === shown.child_seq)
    return { about: shown.seq, asking: await questionOf(runs, child) }
  const answer = await answerTo(runs, child, shown)
  return { about: shown.seq, answer, asking: await oldestAsking(runs, parent) }
}

async function oldestAsking(runs: RunStore, parent: Member): Promise<ChildNews['asking']> {
  const since = ({ header, state }: Run): number => state.question?.asked_at ?? header.created_at
  let oldest: Run | undefined
  for await (const children of childrenOf(runs, parent.header, 'input_required')) {
    for (const child of children) {
      if (!shownQuestion(child.state) || !wantsChild(parent, child.header)) continue
      if (!oldest || since(child) <= since(oldest)) oldest = child
    }
  }
  return oldest && questionOf(runs, oldest)
}

async function questionOf(runs: RunStore, { header, state }: Run): Promise<ChildNews['asking']> {
  const { seq } = shownQuestion(state)!
  const said = await readQuestion(runs, header, seq)
  if (!said) return undefined
  const payload: Question = state.question
    ? { ...said, question_id: `${header.id}:${said.question_id}`, paperclip_id: header.id }
    : said
  return { child_id: header.id, child_seq: seq, payload }
}

/** The answer in the child's journal, if that is how the question closed. */
async function answerTo(
  runs: RunStore,
  { header }: Run,
  shown: ChildQuestion,
): Promise<ChildNews['answer']> {
  const isShown = (id: string): boolean => [id, `${header.id}:${id}`].includes(shown.question_id)
  for (let after = shown.child_seq, page; (page = await runs.read(header, after)).length > 0;) {
    for (const { event, json } of page) {
      if (isEnding(event) || event === 'paperclip_question_closed') return undefined
      if (event !== 'answered') continue
      const { question_id, ...answer } = (JSON.parse(json) as RunEvent & { event: 'answered' })
        .payload
      return isShown(question_id) ? answer : undefined
    }
    after = page.at(-1)!.seq
  }
  return undefined
}
