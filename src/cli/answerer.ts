import { createInterface } from 'node:readline'
import type { Client } from '../client/client.js'
import { messageOf, PaperclipError } from '../protocol/failures.js'
import type { Question } from '../protocol/messages.js'
import { formOf } from './answer-text.js'
import { line, plain } from './terminal.js'

const codeOf = (error: unknown) => error instanceof PaperclipError && error.code

export function leaveToSupervisor(
  id: string,
  { question, scope, paperclip_id = id }: Question,
): void {
  console.error(plain(question.replaceAll('\r', '')))
  const how = `They answer with: paperclip answer ${paperclip_id} VALUE`
  console.error(line(`The run waits for another user with the scope "${scope}". ${how}`))
}

/** Settles one question of `call`: with `given`, else at the terminal, else by saying how to. */
export async function settle(
  client: Client,
  id: string,
  { question_id, question, schema }: Question,
  given: string | undefined,
  closed: AbortSignal,
): Promise<void> {
  const form = formOf(schema)
  const sayHow = () =>
    console.error(line(`The run waits for ${form.hint}. Answer with: paperclip answer ${id} VALUE`))

  async function send(text: string): Promise<void> {
    try {
      await client.answer(id, question_id, form.read(text))
    } catch (error) {
      if (codeOf(error) !== 'conflict') throw error
      console.error('This answer was not used: the question was already closed.')
    }
  }

  async function prompt(): Promise<void> {
    const { stdin: input, stderr: output } = process
    const terminal = createInterface({ input, output, prompt: `(${line(form.hint)}) > ` })
    // Readline takes Ctrl-C for itself.
    terminal.on('SIGINT', () => process.emit('SIGINT'))
    const withdraw = () => terminal.close()
    closed.addEventListener('abort', withdraw)
    try {
      terminal.prompt()
      for await (const text of terminal) {
        closed.removeEventListener('abort', withdraw)
        try {
          return await send(text)
        } catch (error) {
          if (codeOf(error) !== 'invalid_payload') throw error
          console.error(line(messageOf(error)))
        }
        if (closed.aborted) return
        closed.addEventListener('abort', withdraw)
        terminal.prompt()
      }
      console.error(closed.aborted ? '\nThe question is closed.' : '')
      if (!closed.aborted) sayHow()
    } finally {
      terminal.close()
    }
  }

  console.error(plain(question.replaceAll('\r', '')))
  if (given === undefined) return process.stdin.isTTY && process.stderr.isTTY ? prompt() : sayHow()
  console.error(line(`> ${given}`))
  await send(given).catch((error: unknown) => {
    sayHow()
    throw error
  })
}
