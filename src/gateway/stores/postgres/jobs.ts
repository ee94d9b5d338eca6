import { withBackend, type PgPool } from 'bullmq'
import type { Log } from '../../log.js'
import {
  FEW_EVENTS,
  queueNameOf,
  SharedJobs,
  type JobData,
  type JobQueue,
  type JobWorker,
  type Processor,
  type Timing,
} from '../shared/jobs.js'
import { Backend } from './bullmq.js'
import type { Connection } from './connection.js'

/** The runs to which one commit has given a slot at one agent, or no slot if `slot` is ''. */
export interface NamedJob {
  job: string
  slot: string
  ids: string[]
}

/** BullMQ insists on one, though the back end brings its own. */
const NO_CONNECTION = { connection: {} as PgPool }

/** BullMQ on PostgreSQL. A job costs three commits, so it carries many runs, and lasts as long as any. */
export class Jobs extends SharedJobs {
  readonly #connection: Connection
  /** The back end of the latest worker of each queue. */
  readonly #backends = new Map<string, Backend>()

  constructor(connection: Connection, log: Log) {
    super(connection, log)
    this.#connection = connection
    connection.on('message', (name) => this.#backends.get(name)?.wake())
  }

  /** A job that has no runs left is removed instead. */
  async add({ job, slot, ids }: NamedJob): Promise<void> {
    if (ids.length === 0) return this.removeJob(slot, job)
    await this.addJob(slot, job, { ids })
    this.#backends.get(queueNameOf(slot))?.wake()
  }

  protected newQueue(name: string, onError: () => void): JobQueue {
    const { Queue } = withBackend<Backend, PgPool>(
      (_, options) => new Backend(this.#connection, name, options),
    )
    return new Queue<JobData>(name, { ...NO_CONNECTION, ...FEW_EVENTS }).on('error', onError)
  }

  protected newWorker(
    name: string,
    processor: Processor,
    timing: Timing,
    onError: (error: Error) => void,
  ): JobWorker {
    const { Worker } = withBackend<Backend, PgPool>((_, options) => {
      const backend = new Backend(this.#connection, name, options)
      this.#backends.set(name, backend)
      return backend
    })
    return new Worker<JobData>(name, processor, { ...timing, ...NO_CONNECTION }).on(
      'error',
      onError,
    )
  }
}
