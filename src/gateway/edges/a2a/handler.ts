/** The SDK's request handler for one call, straight over the run service. It keeps nothing. */
import type { Message, SendMessageRequest, StreamResponse, Task } from '@a2a-js/sdk'
import {
  PushNotificationNotSupportedError,
  TaskNotCancelableError,
  UnsupportedOperationError,
} from '@a2a-js/sdk/errors'
import type { A2ARequestHandler } from '@a2a-js/sdk/server'
import { refusal } from '../../../protocol/failures.js'
import { startRun } from '../dialect.js'
import type { Call } from '../http/call.js'
import { cardOf } from './card.js'
import { toA2aError } from './errors.js'
import { answerOf, requestOf } from './incoming.js'
import { TaskReading } from './task.js'
import { findRun, follow, listTasks, readTask, readUntil } from './tasks.js'

const noPush = (): Error =>
  new PushNotificationNotSupportedError('There are no push notifications. Use SubscribeToTask.')

/** `stored` is called once the parts of a message that was sent are no longer needed. */
export function handlerFor(call: Call, stored: () => void): A2ARequestHandler {
  async function takeAndDrop(request: SendMessageRequest): Promise<TaskReading> {
    const reading = await take(call, request)
    request.message!.parts = []
    stored()
    return reading
  }
  // An error in a stream is not caught by the SDK, and is left to the route.
  const safely = <Result>(work: Promise<Result>): Promise<Result> =>
    work.catch((error) => Promise.reject(toA2aError(call, error)))
  const refusePush = () => Promise.reject(noPush())
  return {
    getAgentCard: async () => cardOf(call),
    sendMessage: (request) =>
      safely(takeAndDrop(request).then((reading) => send(call, request, reading))),
    sendMessageStream: (request) => sendAndFollow(call, request, () => takeAndDrop(request)),
    getTask: ({ id, historyLength }) => safely(get(call, id, historyLength)),
    listTasks: (request) => safely(listTasks(call, request)),
    cancelTask: ({ id }) => safely(cancel(call, id)),
    resubscribe: ({ id }) => subscribe(call, id),
    getAuthenticatedExtendedAgentCard: () =>
      Promise.reject(new UnsupportedOperationError('There is no extended card.')),
    createTaskPushNotificationConfig: refusePush,
    getTaskPushNotificationConfig: refusePush,
    listTaskPushNotificationConfigs: refusePush,
    deleteTaskPushNotificationConfig: refusePush,
  }
}

/** A message's turn is over when its task ends or needs an answer. */
const turnOf = (call: Call, reading: TaskReading, historyLength?: number) =>
  follow(call, reading, () => reading.question !== undefined, historyLength)

async function send(call: Call, request: SendMessageRequest, reading: TaskReading): Promise<Task> {
  const { returnImmediately, historyLength } = request.configuration ?? {}
  if (returnImmediately) return reading.task(historyLength)
  const updates = turnOf(call, reading)
  while (!(await updates.next()).done);
  return reading.task(historyLength)
}

async function* sendAndFollow(
  call: Call,
  { configuration }: SendMessageRequest,
  send: () => Promise<TaskReading>,
): AsyncGenerator<StreamResponse, void, undefined> {
  yield* turnOf(call, await send(), configuration?.historyLength)
}

/** Starts, joins or answers a run. */
async function take(call: Call, request: SendMessageRequest): Promise<TaskReading> {
  const { message, configuration } = request
  if (!message?.messageId || message.parts.length === 0) {
    throw refusal('invalid_request', 'Send a message with a messageId and at least one part.')
  }
  if (configuration?.taskPushNotificationConfig) throw noPush()
  const metadata = { ...request.metadata, ...message.metadata }
  if (message.taskId) return answer(call, message, metadata.question_id)

  const { id, joined } = await startRun(call, await requestOf(call, message, metadata), 'messageId')
  const run = await findRun(call, id)
  return joined ? readTask(call, run) : new TaskReading(run)
}

async function answer(call: Call, message: Message, named: unknown): Promise<TaskReading> {
  const run = await findRun(call, message.taskId)
  const reading = await readTask(call, run)
  const { id, contextId, question, answered } = reading
  if (message.contextId && message.contextId !== contextId) {
    throw refusal('invalid_request', `Task ${id} is in another context. Leave contextId out.`)
  }
  const question_id = named ?? question?.question_id
  if (question_id === undefined) {
    throw new UnsupportedOperationError(
      `Task ${id} is ${run.status}, and has no open question for you. For a new task, leave taskId out.`,
    )
  }
  await call.site.service.answer(call.caller, answerOf(call, message, reading, question_id))
  if (question?.question_id !== question_id) return reading
  // The question may be restated before its answer.
  const { last_seq } = await findRun(call, id)
  await readUntil(call, reading, () => reading.answered !== answered || reading.seq >= last_seq)
  return reading
}

async function get(call: Call, id: string, historyLength?: number): Promise<Task> {
  return (await readTask(call, await findRun(call, id))).task(historyLength)
}

async function cancel(call: Call, paperclip_id: string): Promise<Task> {
  await findRun(call, paperclip_id)
  const run = await call.site.service.cancel(call.caller, { paperclip_id })
  if (run.status === 'cancelled') return (await readTask(call, run)).task()
  throw new TaskNotCancelableError(`Task ${paperclip_id} has already ${run.status}.`)
}

async function* subscribe(call: Call, id: string): AsyncGenerator<StreamResponse, void, undefined> {
  const run = await findRun(call, id)
  if (run.ended_at) throw new UnsupportedOperationError(`Task ${id} has ended. Use GetTask.`)
  yield* follow(call, await readTask(call, run))
}
