/** The sorted sets through which runs are found. */
import type { Run, RunHeader } from '../../runs/run.js'
import { blockOf, periodOf } from '../blocks.js'
import type { Numbered } from '../paging.js'
import { audienceOf, openQuestion, type QuestionPlace } from '../questions.js'
import type { RunFilter } from '../store.js'

type Stored = Pick<Run, 'header' | 'state'>

/** Runs whose ids share `pc-` and the next 8 characters share an index. */
const stemOf = (id: string): string => id.slice(0, 11)

/** What a list can ask for, besides a status, and a run's values for each. */
const FIELDS = {
  traceback_id: ({ state }: Stored) => (state.past ?? []).map((past) => past.traceback_id),
  id_prefix: ({ header }: Stored) => [header.id],
  failure_code: ({ state }: Stored) => [state.failure_code],
  parent_id: ({ header }: Stored) => [header.parent?.id],
  session_id: ({ header }: Stored) => [header.session_id],
  conversation_id: ({ header }: Stored) => [header.turn?.conversation_id],
  action: ({ header }: Stored) => [header.action],
  visible_to: ({ header }: Stored) => [header.visible_to],
  user: ({ header }: Stored) => [header.user],
  agent_id: ({ header }: Stored) => [header.agent_id],
}
type Field = keyof typeof FIELDS
const NAMES = Object.keys(FIELDS) as Field[]
/** These also have an index for each status. */
const WITH_STATUS = ['user', 'agent_id', 'visible_to'] as const

export function fits(run: Stored, filter: RunFilter): boolean {
  if (filter.status !== undefined && filter.status !== run.state.status) return false
  const [since, until] = periodOf(filter)
  if (run.header.created_at < since || run.header.created_at >= until) return false
  return NAMES.every((name) => {
    const wanted = filter[name]
    if (wanted === undefined) return true
    return name === 'id_prefix'
      ? run.header.id.startsWith(wanted)
      : FIELDS[name](run).includes(wanted)
  })
}

/** A time or a count as 15 digits, whose order as text is that of the numbers. */
export const sortable = (number: number): string =>
  String(Math.min(Math.max(number, 0), 10 ** 15 - 1)).padStart(15, '0')

/** An index of questions is in the order of its members' text. Each is these 30 digits, and an id. */
export const questionPlace = (place: QuestionPlace): string => place.map(sortable).join('')

export class Indexes {
  readonly all: string
  readonly ended: string
  /** The blocks, scored by the earliest `created_at` of their runs, and by the latest. */
  readonly earliest: string
  readonly latest: string
  readonly #prefix: string

  constructor(prefix: string) {
    this.#prefix = prefix
    this.all = `${prefix}all`
    this.ended = `${prefix}ended`
    this.earliest = `${prefix}blocks:earliest`
    this.latest = `${prefix}blocks:latest`
  }

  /** The commands that note these runs in their blocks, as the script that creates a run does. */
  addToBlocks(runs: Pick<Numbered, 'n' | 'header'>[]): [string, ...(string | number)[]][] {
    if (runs.length === 0) return []
    const scored = runs.flatMap(({ n, header }) => [header.created_at, blockOf(n)])
    return [
      ['ZADD', this.earliest, 'LT', ...scored],
      ['ZADD', this.latest, 'GT', ...scored],
    ]
  }

  cache(key: string): string {
    return `${this.#prefix}by:cache:${key}`
  }

  /** The index of the questions to one audience, or of all. */
  asking(audience?: string): string {
    return `${this.#prefix}asking${audience ? `:${audience}` : ''}`
  }

  /** The index of the usage of one user, or else of one scope, or else of all. */
  usage({ user, visible_to }: Pick<RunFilter, 'user' | 'visible_to'>): string {
    if (user !== undefined) return `${this.#prefix}usage:user:${JSON.stringify(user)}`
    if (visible_to === undefined) return `${this.#prefix}usage:all`
    return `${this.#prefix}usage:visible_to:${JSON.stringify(visible_to)}`
  }

  /** If the run has an open question: its member of the index of all, and of this other index. */
  question(run: Stored & Pick<Numbered, 'n'>): [member: string, index: string] | undefined {
    const { header, n } = run
    const question = openQuestion(run)
    if (!question) return undefined
    const member = questionPlace([question.asked_at, n]) + header.id
    return [member, this.asking(audienceOf(header.user, question))]
  }

  /** Every index that holds the run by its number. */
  of(run: Stored): string[] {
    return [this.all, ...NAMES.flatMap((name) => this.byField(name, run)), ...this.byStatus(run)]
  }

  byField(name: Field, run: Stored): string[] {
    return FIELDS[name](run).flatMap((value) => (value === undefined ? [] : this.#key(name, value)))
  }

  byStatus({ header, state }: Stored): string[] {
    return this.statusStems(header).map((stem) => stem + state.status)
  }

  /** A status, added to each of these, names an index. */
  statusStems(values: Partial<Pick<RunHeader, (typeof WITH_STATUS)[number]>>): string[] {
    const narrower = WITH_STATUS.flatMap((name) =>
      values[name] === undefined ? [] : `${this.#key(name, values[name])}:status:`,
    )
    return [`${this.#prefix}by:status:`, ...narrower]
  }

  /** Each of these holds all the runs that fit the filter. */
  covering(filter: RunFilter): string[] {
    const { status } = filter
    const byField = NAMES.flatMap((name) =>
      filter[name] === undefined ? [] : this.#key(name, filter[name]),
    )
    const byStatus = status ? this.statusStems(filter).map((stem) => stem + status) : []
    return byField.length + byStatus.length > 0 ? [...byStatus, ...byField] : [this.all]
  }

  /** Users' strings are written as JSON, which keeps lone surrogates distinct. */
  #key(name: Field, value: string): string {
    return `${this.#prefix}by:${name}:${JSON.stringify(name === 'id_prefix' ? stemOf(value) : value)}`
  }
}
