import { randomUUID } from 'node:crypto'
import { Batcher, type Call } from './batcher.js'
import { isRefusal, type Connection } from './connection.js'
import type { NamedJob } from './jobs.js'
import type { Known, News, NewsRow } from './news.js'
import type { ChangeName } from './routines/index.js'

/** These come last in a commit. A lease has one call under way at a time, so their order is free. */
const LAST: ChangeName[] = ['write_runs', 'lease_runs']
/** These take the arguments of many changes at once, and give a result for each. */
const IN_BULK: ChangeName[] = ['create_runs', ...LAST]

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

/** Commits all waiting changes together, as one statement. */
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
    const groups = inGroups(calls)
    const changes = groups.map(({ name, members }) => {
      const args = members.map(({ asked }) => asked.json).join()
      return IN_BULK.includes(name) ? `["${name}",[${args}]]` : `["${name}",${args}]`
    })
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
    for (const [at, { name, members }] of groups.entries()) {
      const each = IN_BULK.includes(name) ? (results[at] as unknown[]) : [results[at]]
      members.forEach((call, index) => call.resolve(each[index]))
    }
  }

  /** A change that the server refuses must not fail the others in its batch. */
  async #commitInHalves(calls: Call<Change>[]): Promise<void> {
    const middle = calls.length >> 1
    for (const half of [calls.slice(0, middle), calls.slice(middle)]) {
      await this.#commit(half).catch((error: unknown) => half.forEach((call) => call.reject(error)))
    }
  }
}

/** A group is one call of a routine. */
function inGroups(calls: Call<Change>[]): { name: ChangeName; members: Call<Change>[] }[] {
  const placeOf = ({ asked }: Call<Change>): number => LAST.indexOf(asked.name)
  const groups: ReturnType<typeof inGroups> = []
  for (const call of calls.toSorted((a, b) => placeOf(a) - placeOf(b))) {
    const [{ name }, last] = [call.asked, groups.at(-1)]
    if (last?.name === name && IN_BULK.includes(name)) last.members.push(call)
    else groups.push({ name, members: [call] })
  }
  return groups
}
