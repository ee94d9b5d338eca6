/** One message, and the task that it starts, followed to its end. No message is sent twice. */
import { setTimeout as sleep } from 'node:timers/promises'
import {
  CancelTaskRequest,
  GetTaskRequest,
  SendMessageRequest,
  SubscribeToTaskRequest,
  type Message,
  type StreamResponse,
} from '@a2a-js/sdk'
import type { Client } from '@a2a-js/sdk/client'
import { GRACE_MS } from '../../../protocol/limits.js'
import { Lost, type Job, type Result } from '../foreign/service.js'
import type { Artifacts } from './artifacts.js'
import { afterStart, lostBy, mayPass } from './failures.js'
import { answerOf } from './message.js'
import { TaskView } from './task-view.js'

const FIRST_PAUSE_MS = 50
const MAX_PAUSE_MS = 2_000
const CANCEL_MS = 10_000

export class RemoteTask {
  readonly #job: Job
  readonly #client: Client
  readonly #streams: boolean
  readonly #task: TaskView
  /** Aborts the task's requests. It is not the job's signal: a cancel may have to wait for the id. */
  readonly #requests = new AbortController()
  readonly #options = { signal: this.#requests.signal }
  #sent = false

  constructor(job: Job, client: Client, streams: boolean, artifacts: Artifacts) {
    this.#job = job
    this.#client = client
    this.#streams = streams
    this.#task = new TaskView(job, artifacts)
  }

  sent(): void {
    this.#sent = true
    this.#job.started()
  }

  async run(opening: Message): Promise<Result> {
    const [task, { signal }] = [this.#task, this.#job]
    signal.throwIfAborted()
    let waiting: NodeJS.Timeout | undefined
    const stop = (): void => {
      if (task.id || !this.#sent) this.#requests.abort()
      else waiting = setTimeout(() => this.#requests.abort(), GRACE_MS).unref()
    }
    signal.addEventListener('abort', stop)
    try {
      await this.#send(opening)
      while (task.question !== undefined) {
        const value = await this.#job.ask(task.question, task.schema)
        task.answered()
        await this.#send(answerOf(value, task.id, task.contextId))
      }
      return task.result()
    } finally {
      signal.removeEventListener('abort', stop)
      clearTimeout(waiting)
      this.#requests.abort()
    }
  }

  /** Stops a task that nobody follows any longer. */
  async cancel(): Promise<void> {
    const { id, isOver } = this.#task
    if (!id || isOver) return
    const signal = AbortSignal.timeout(CANCEL_MS)
    await this.#client.cancelTask(CancelTaskRequest.fromJSON({ id }), { signal })
  }

  /** Resolves when the task has ended or asks something. */
  async #send(message: Message): Promise<void> {
    const task = this.#task
    const lost = await this.#hear(this.#replies(message))
    if (task.isAtRest) return
    if (!task.id) throw lost ?? new Lost({ how: 'broken', what: 'stopped before it replied' })
    if (lost && task.awaitsAnswer) {
      await this.#hear(this.#snapshot())
      if (task.awaitsAnswer) throw afterStart(lost, 'did not take the answer')
    }
    await this.#follow()
  }

  async #follow(): Promise<void> {
    const task = this.#task
    const request = SubscribeToTaskRequest.fromJSON({ id: task.id })
    let awaySince: number | undefined
    for (let pause = FIRST_PAUSE_MS; !task.isAtRest; pause = Math.min(pause * 1.5, MAX_PAUSE_MS)) {
      await sleep(pause, undefined, this.#options)
      if (this.#streams) await this.#hear(this.#client.resubscribeTask(request, this.#options))
      // Even after a stream that reached the end: it may have missed or repeated a chunk.
      const lost = await this.#hear(this.#snapshot())
      awaySince = lost && (awaySince ?? Date.now())
      if (lost && !task.isAtRest && (!mayPass(lost) || Date.now() - awaySince! > GRACE_MS)) {
        throw afterStart(lost, 'lost its connection, and then its task')
      }
    }
  }

  /** Gives the reason if the events broke off. Throws if there is no point in going on. */
  async #hear(events: AsyncIterable<StreamResponse>): Promise<Lost | undefined> {
    let lost: Lost | undefined
    try {
      for await (const event of events) {
        this.#task.hear(event)
        if (this.#task.isAtRest || (this.#job.signal.aborted && this.#task.id)) break
      }
    } catch (error) {
      // The gateway's own limit. After an error of the SDK's, GetTask may still succeed.
      if (error instanceof Lost && error.closure.how === 'garbled') throw error
      lost = lostBy(error)
    }
    this.#job.signal.throwIfAborted()
    return lost
  }

  /** A call that blocked until the end would leave a cancel with no id to name. */
  #replies(message: Message): AsyncIterable<StreamResponse> {
    const configuration = { returnImmediately: !this.#streams, historyLength: 0 }
    const request = { ...SendMessageRequest.fromJSON({ configuration }), message }
    // The SDK makes this a SendMessage if the card offers no streaming.
    return this.#client.sendMessageStream(request, this.#options)
  }

  async *#snapshot(): AsyncIterable<StreamResponse> {
    const request = GetTaskRequest.fromJSON({ id: this.#task.id, historyLength: 0 })
    yield { payload: { $case: 'task', value: await this.#client.getTask(request, this.#options) } }
  }
}
