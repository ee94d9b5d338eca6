import type { Command } from 'commander'
import type { Client } from '../client/client.js'
import { refusal, type PaperclipError } from '../protocol/failures.js'
import { fold, initialSummary, openQuestion } from '../protocol/fold.js'
import type { Question } from '../protocol/messages.js'
import { formOf } from './answer-text.js'
import { connect, examples, gatewayCommand, type GatewayOptions } from './options.js'
import { line, print, printJson } from './terminal.js'

const ID = 'pc-8a3f1b9c-4d2e-4f5a-b6c7-d8e9f0a1b2c3'

export function answerCommand(): Command {
  return gatewayCommand('answer', "the run's snapshot")
    .description('Answer the question that a run is waiting on.')
    .argument('<id>', "the run's paperclip_id")
    .argument('<value>', 'yes or no, a choice, text or JSON, as the question asks')
    .addHelpText('after', examples(`answer ${ID} yes`, `answer ${ID} '{"budget":500}'`))
    .action(async (id: string, text: string, options: GatewayOptions) => {
      const client = connect(options)
      const { question_id, question, schema } = await findQuestion(client, id)
      const run = await client.answer(id, question_id, formOf(schema).read(text))
      if (options.json) printJson(run)
      else print(line(`Answered: ${question}`))
    })
}

/** A supervisor may not read the run, and finds its question only in the list. */
async function findQuestion(client: Client, id: string): Promise<Question> {
  try {
    return await waitingOn(client, id)
  } catch (error) {
    const listed = (error as PaperclipError).code === 'unknown_run' && (await inList(client, id))
    if (listed) return listed
    throw error
  }
}

async function inList(client: Client, id: string): Promise<Question | undefined> {
  for (let cursor: string | null | undefined; cursor !== null;) {
    const page = await client.questions({ limit: 1000, cursor })
    const found = page.questions.find(({ paperclip_id }) => paperclip_id === id)
    if (found) return found
    cursor = page.next_cursor
  }
  return undefined
}

async function waitingOn(client: Client, id: string): Promise<Question> {
  const { status, last_seq } = await client.snapshot(id)
  let summary = initialSummary(id)
  if (status === 'input_required') {
    for await (const event of client.run(id).events()) {
      summary = fold(summary, event)
      if (event.seq >= last_seq) break
    }
  }
  const question = openQuestion(summary)
  if (question) return question
  throw refusal('conflict', `${id} has no open question: its status is ${status}.`)
}
