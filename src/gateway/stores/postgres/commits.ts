import { randomUUID } from 'node:crypto'
import { Batcher, type Call } from './batcher.js'
import { isRefusal, type Connection } from './connection.js'
import type { NamedJob } from './jobs.js'
import type { Known, News, NewsRow } from './news.js'
import type { ChangeName } from './routines/index.js'

/** These take the arguments of many changes at once, and come last in a commit, in this order. */
const IN_BULK: ChangeName[] = ['write_runs', 'create_runs', 'lease_runs']

interface Change {
  name: ChangeName
  json: string
  known?: Known[]
}

interface Reply {
  results: unknown[]
  jobs: NamedJob[] | null
  news: NewsRow[] | null
}

/** Commits all the changes of a moment together, as one statement. */
export class Commits {
  /** Set by the queue, to add the jobs that a commit has named. */
  onJob?: (job: NamedJob) => void
  readonly #connection: Connection
  readonly #news: News
  readonly #batcher = new Batcher<Change>((calls) => this.#commit(calls))

  constructor(connection: Connection, news: News) {
    this.#connection = connection
    this.#news = news
  }

  /** Gives the routine's result, once that is durable. `known` is the events that the change stores. */
  change<Result>(name: ChangeName, args: object, known?: Known[]): Promise<Result> {
    if (this.#connection.failure) return Promise.reject(this.#connection.failure)
    const json = JSON.stringify(args)
    return this.#batcher.add({ name, json, known }, json.length)
  }

  async #commit(calls: Call<Change>[]): Promise<void> {
    const singles = calls.filter(({ asked }) => !IN_BULK.includes(asked.name))
    const groups = IN_BULK.map((name) => calls.filter(({ asked }) => asked.name === name)).filter(
      (group) => group.length > 0,
    )
    const changes = [
      ...singles.map(({ asked }) => `["${asked.name}",${asked.json}]`),
      ...groups.map(
        (group) => `["${group[0]!.asked.name}",[${group.map(({ asked }) => asked.json).join()}]]`,
      ),
    ]
    let reply: Reply
    try {
      reply = await this.#connection.commit<Reply>(randomUUID(), `[${changes.join()}]`)
    } catch (error) {
      if (calls.length === 1 || !isRefusal((error as Error).cause)) throw error
      return this.#commitInHalves(calls)
    }

    const { results, jobs, news } = reply
    for (const job of jobs ?? []) this.onJob?.(job)
    if (news)
      this.#news.committed(
        news,
        calls.flatMap(({ asked }) => asked.known ?? []),
      )
    const inOrder = [...results.slice(0, singles.length), ...results.slice(singles.length).flat()]
    for (const [index, call] of [...singles, ...groups.flat()].entries())
      call.resolve(inOrder[index])
  }

  /** A change that the server refuses must not fail the others of its moment. */
  async #commitInHalves(calls: Call<Change>[]): Promise<void> {
    const middle = calls.length >> 1
    for (const half of [calls.slice(0, middle), calls.slice(middle)]) {
      await this.#commit(half).catch((error: unknown) => half.forEach((call) => call.reject(error)))
    }
  }
}
