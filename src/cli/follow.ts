/** Follows a run to its end at the terminal: its progress, its questions, and Ctrl-C. */
import type { Client } from '../client/client.js'
import type { Run } from '../client/run.js'
import { PaperclipError } from '../protocol/failures.js'
import { closesQuestion, openQuestion } from '../protocol/fold.js'
import type { ResultPayload } from '../protocol/messages.js'
import { leaveToSupervisor, settle } from './answerer.js'
import { EXIT } from './exit.js'
import { givenAnswers } from './given-answers.js'
import { liveView } from './live-view.js'
import { line } from './terminal.js'

export async function follow(
  client: Client,
  run: Run,
  answers: string[] = [],
): Promise<ResultPayload> {
  let interruptedAt: number | undefined
  function interrupt(): void {
    interruptedAt ??= performance.now()
    // Under npx one Ctrl-C arrives twice. A later one gives up waiting for the gateway.
    if (performance.now() - interruptedAt < 500) return void run.cancel('Ctrl-C')
    console.error(line(`\nThe run may still be going. To stop it: paperclip cancel ${run.id}`))
    process.exit(EXIT.cancelled)
  }
  process.on('SIGINT', interrupt)

  const view =
    process.stderr.isTTY && process.env.TERM !== 'dumb' ? liveView(process.stderr) : undefined
  const unsubscribe = run.subscribe(({ status, progress }) => {
    if (status !== 'handshaking') unsubscribe()
    else view?.showUpload(progress)
  })
  let question: AbortController | undefined
  let settling: Promise<void> | undefined
  const given = givenAnswers(client, run.id, answers)

  async function read(onRefused: (error: unknown) => void): Promise<ResultPayload> {
    for await (const event of run.events()) {
      if (closesQuestion(event)) {
        question?.abort()
        question = undefined
        await settling
      }
      view?.show(event)
      if (event.event === 'retrying') await given.retried(event.payload.agent_id)
      if (event.event !== 'input_required') continue
      const { payload } = event
      const isOurs = await given.mayAnswer(payload)
      const text = isOurs ? given.take(payload) : undefined
      // A call that joins a run reads its old questions too, and a durable run restates its open one.
      if (question || openQuestion(run.state) !== payload) continue
      question = new AbortController()
      if (isOurs) settling = settle(client, run.id, payload, text, question.signal).catch(onRefused)
      else leaveToSupervisor(run.id, payload)
    }
    return run.result
  }

  try {
    return await new Promise((resolve, reject) => void read(reject).then(resolve, reject))
  } catch (error) {
    if (
      error instanceof PaperclipError &&
      error.code === 'unauthorized' &&
      run.state.events.length > 0
    ) {
      console.error(`The run goes on. To read the rest: paperclip logs ${run.id} --follow`)
    }
    throw error
  } finally {
    question?.abort()
    view?.close()
    process.off('SIGINT', interrupt)
  }
}
