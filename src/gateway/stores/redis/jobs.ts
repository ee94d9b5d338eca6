import { Queue, Worker } from 'bullmq'
import type { Log } from '../../log.js'
import {
  FEW_EVENTS,
  SharedJobs,
  type JobData,
  type JobQueue,
  type JobWorker,
  type Processor,
  type Timing,
} from '../shared/jobs.js'
import type { Connection } from './connection.js'

/** A job that a script has named, and perhaps the one that it replaces. `slot` is an agent's id. */
export type NamedJob = [id: string, job: string, slot: string, voidJob?: string, voidSlot?: string]

/** BullMQ on Redis, with a job for each run. */
export class Jobs extends SharedJobs {
  readonly #connection: Connection
  readonly #prefix: string

  constructor(connection: Connection, log: Log) {
    super(connection, log)
    this.#connection = connection
    this.#prefix = `${connection.prefix}bull`
  }

  add([id, job, slot, voidJob, voidSlot]: NamedJob): Promise<void> {
    if (voidJob) this.removeJob(voidSlot!, voidJob)
    return this.addJob(slot, job, { id })
  }

  protected newQueue(name: string, onError: () => void): JobQueue {
    return new Queue<JobData>(name, {
      connection: this.#connection.commands,
      prefix: this.#prefix,
      // So that a queue made while Redis is away still works when it is back.
      skipVersionCheck: true,
      skipWaitingForReady: true,
      ...FEW_EVENTS,
    }).on('error', onError)
  }

  protected newWorker(
    name: string,
    processor: Processor,
    timing: Timing,
    onError: (error: Error) => void,
  ): JobWorker {
    const options = { ...timing, connection: this.#connection.forWorkers, prefix: this.#prefix }
    return new Worker(name, processor, options).on('error', onError)
  }
}
