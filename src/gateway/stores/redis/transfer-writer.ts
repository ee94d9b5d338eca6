/** Writes records into an empty Redis store. No gateway holds a run, so each live one waits. */
import { hasEnded } from '../../runs/run.js'
import { placeOf } from '../../scheduler/place.js'
import {
  eachKind,
  type ChunkRecord,
  type ConversationRecord,
  type RecordBatch,
  type RunRecord,
  type TurnRecord,
} from '../copy/records.js'
import { holderKey } from '../file-store.js'
import type { UsageRecord } from '../usage-store.js'
import { bodyJsonOf, linkJsonOf } from '../shared/turns.js'
import type { Argument } from './connection.js'
import { conversationNameOf } from './conversations.js'
import { counterFacts } from './counters.js'
import { fileArguments } from './files.js'
import { Indexes } from './indexes.js'
import { laneOf } from './lanes.js'
import { toScore } from './rows.js'
import type { ScriptName } from './scripts/index.js'
import type { TransferClient } from './transfer-client.js'
import { usageFacts } from './usage.js'
import { webhookFacts } from './webhooks.js'

export async function writeRecords(client: TransferClient, batch: RecordBatch): Promise<void> {
  const { prefix } = client
  const each =
    <Record>(add: (writes: Writes, record: Record) => void) =>
    (records: Record[]): Promise<void> => {
      const writes = new Writes(client)
      for (const record of records) add(writes, record)
      return writes.done()
    }
  const append = (stream: string, field: string) =>
    each<ChunkRecord>((writes, { id, chunk: [last, body] }) =>
      writes.command('xadd', `${prefix}${stream}:${id}`, `0-${last}`, field, body),
    )

  for (const written of eachKind(batch, {
    lastNumber: each((writes, n) => writes.command('set', `${prefix}count`, n)),
    run: each(addRun),
    events: append('journal', 'events'),
    steps: append('steps', 'records'),
    conversation: each(addConversation),
    turn: each(addTurn),
    usage: each(addUsage),
    file: each((writes, file) => {
      const reference = file.reference ? JSON.stringify(file.reference) : ''
      writes.script('importFile', ...fileArguments(file), file.status, file.version, reference)
    }),
    fileName: each((writes, { file_id, holder, named_at }) => {
      writes.index(`${prefix}holders:${file_id}`, named_at, holderKey(holder))
      writes.index(`${prefix}named:${holderKey(holder)}`, 0, file_id)
    }),
    message: each((writes, message) => {
      const webhook = webhookFacts([message])
      if (webhook) return writes.script('importWebhook', JSON.stringify(webhook))
      writes.command('hset', `${prefix}outbox`, message.key, JSON.stringify(message))
      writes.index(`${prefix}outbox:claims`, 0, message.key)
    }),
    counter: each((writes, counter) => writes.script('addCounters', counterFacts([counter]))),
    value: each((writes, { key, value }) => writes.script('setValue', key, value, 'replace')),
  })) {
    await written
  }
}

/** Commands that go in one pipeline, with one for all that joins an index. */
class Writes {
  readonly prefix: string
  readonly indexes: Indexes
  readonly #client: TransferClient
  readonly #replies: Promise<unknown>[] = []
  readonly #scored = new Map<string, Argument[]>()

  constructor(client: TransferClient) {
    this.prefix = client.prefix
    this.indexes = new Indexes(client.prefix)
    this.#client = client
  }

  command(name: string, ...values: Argument[]): void {
    this.#replies.push(this.#client.redis.call(name, values))
  }

  script(name: ScriptName, ...values: Argument[]): void {
    this.#replies.push(this.#client.script(name, ...values))
  }

  index(key: string, score: Argument, member: string): void {
    if (!this.#scored.has(key)) this.#scored.set(key, [])
    this.#scored.get(key)!.push(score, member)
  }

  async done(): Promise<void> {
    for (const [key, scored] of this.#scored) this.command('zadd', key, ...scored)
    await Promise.all(this.#replies)
  }
}

function addRun(writes: Writes, run: RunRecord): void {
  const { prefix, indexes } = writes
  const { n, header, state, signals, request, answer } = run
  const { id } = header
  const [asking, asking_in] = indexes.question(run) ?? []
  const fields = {
    n,
    header: JSON.stringify(header),
    request,
    state: JSON.stringify(state),
    status: state.status,
    agent: hasEnded(run) ? undefined : state.agent_id,
    lane: hasEnded(run) ? undefined : laneOf(header),
    cancel: signals.cancel && JSON.stringify(signals.cancel),
    nudges: signals.nudges,
    child_asked: signals.child_asked,
    answer: signals.answer && JSON.stringify(signals.answer),
    answered: signals.answer?.seq,
    answer_value: answer && `{"value":${answer}}`,
    asking,
    asking_in,
  }
  const present = Object.entries(fields).filter(([, value]) => value !== undefined)
  writes.command('hset', `${prefix}run:${id}`, ...(present.flat() as Argument[]))
  for (const index of indexes.of(run)) writes.index(index, n, id)
  for (const command of indexes.addToBlocks([run])) writes.command(...command)
  if (asking) for (const index of [indexes.asking(), asking_in!]) writes.index(index, 0, asking)

  if (hasEnded(run)) {
    writes.index(indexes.ended, state.ended_at!, id)
    if (state.cache_key) writes.index(indexes.cache(state.cache_key), state.ended_at!, id)
    return
  }
  const { base_rank, ready_at, due_at, parked } = placeOf(run)
  if (parked) return writes.index(`${prefix}parked`, toScore(due_at), id)
  const place = [base_rank + n, toScore(ready_at), toScore(due_at)]
  writes.script('importWaiting', id, state.agent_id, ...place, 0)
}

function addConversation(writes: Writes, conversation: ConversationRecord): void {
  const { created_at, updated_at, ended_at, title, turns, open } = conversation
  const values = [created_at, updated_at, ended_at, JSON.stringify(title), turns, open]
  writes.script('importConversation', conversationNameOf(conversation), ...values)
}

function addTurn(writes: Writes, { turn, ...key }: TurnRecord): void {
  const [name, { n, id, created_at }] = [conversationNameOf(key), turn]
  const fields = [`n:${id}`, n, `link:${n}`, linkJsonOf(turn), `body:${n}`, bodyJsonOf(turn)]
  writes.command('hset', `${writes.prefix}conversation:${name}`, ...fields)
  if (!turn.ending) writes.script('importOpenTurn', name, n, id, created_at)
}

function addUsage(writes: Writes, record: UsageRecord): void {
  type Facts = [member: string, user: string | undefined, rest: string, indexes: string[]]
  const [member, user = '', rest, indexes] = usageFacts(writes.indexes, record) as Facts
  writes.command('hset', `${writes.prefix}usage`, member, `${user}\n${rest}`)
  for (const index of indexes) writes.index(index, 0, member)
}
