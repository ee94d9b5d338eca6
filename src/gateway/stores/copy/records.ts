/**
 * What a store holds, in a form that belongs to no store. Each store has one reader and one writer of
 * it. Indexes, queues and leases are not here: a writer derives them from the runs.
 */
import type { Chunk } from '../chunks.js'
import type { Conversation, ConversationKey, StoredTurn } from '../conversation-store.js'
import type { Counter } from '../counter-store.js'
import type { FileName, StoredFile } from '../file-store.js'
import type { Numbered } from '../paging.js'
import type { OutboxMessage } from '../store.js'
import type { UsageRecord } from '../usage-store.js'

export interface RunRecord extends Numbered {
  /** As JSON. */
  request: string
  /** The value of `signals.answer`, as JSON. */
  answer?: string
}

/** A chunk of the run that has this number and id. */
export interface ChunkRecord {
  n: number
  id: string
  chunk: Chunk
}

export interface ConversationRecord extends Conversation {
  /** How many of its turns are open. */
  open: number
  /** The latest ending among the rest, or 0. */
  ended_at: number
}

export interface TurnRecord extends ConversationKey {
  turn: StoredTurn
}

interface FileNameRecord extends FileName {
  file_id: string
}

/** For a new kind, add it here and to `KINDS`. Then yield it in each reader, and take it in each writer. */
export interface Records {
  /** The last number given to a run, which may have been erased since. */
  lastNumber: number
  value: { key: string; value: string }
  run: RunRecord
  events: ChunkRecord
  steps: ChunkRecord
  /** This and `turn` may come twice, since a scan of Redis may repeat a key. */
  conversation: ConversationRecord
  turn: TurnRecord
  usage: UsageRecord
  file: StoredFile
  fileName: FileNameRecord
  message: OutboxMessage
  counter: Counter
}

export type Kind = keyof Records
export type StoreRecord = { [K in Kind]: [kind: K, record: Records[K]] }[Kind]
export type RecordBatch = { [K in Kind]: Records[K][] }

interface Counting<Record> {
  /** What the user is told that these are. Without it, they are not told. */
  label?: string
  /** How many of those one record holds, if not one. */
  holds?: (record: Record) => number
  /** A source counts these beforehand, and progress is measured in them. */
  inTotal?: true
}

const lines = ({ chunk: [, body] }: ChunkRecord): number => body.split('\n').length

/** A record refers only to kinds above its own. Readers yield it after those, and writers keep this order. */
export const KINDS: { [K in Kind]: Counting<Records[K]> } = {
  lastNumber: {},
  run: { label: 'runs', inTotal: true },
  events: { label: 'events', holds: lines },
  steps: { label: 'step records', holds: lines },
  conversation: { label: 'conversations', inTotal: true },
  turn: { label: 'turns' },
  usage: { label: 'usage records', inTotal: true },
  file: { label: 'records of files' },
  fileName: {},
  message: { label: 'messages to deliver' },
  counter: {},
  value: { label: 'contracts, keys and other values' },
}

export const KIND_NAMES = Object.keys(KINDS) as Kind[]

/** Gives a writer's work for each kind that the batch has, in order. */
export function* eachKind<Result>(
  batch: RecordBatch,
  writers: { [K in Kind]: (records: Records[K][]) => Result },
): Generator<Result> {
  const write = <K extends Kind>(kind: K): Result => writers[kind](batch[kind])
  for (const kind of KIND_NAMES) if (batch[kind].length > 0) yield write(kind)
}

/** A store that is being read. Nothing in it changes, not even an older format. */
export interface CopySource {
  /** About how many runs, conversations and usage records it has. */
  total: number
  /** Holds a bounded number of bytes at a time. Throws if a gateway has started meanwhile. */
  records(): AsyncIterable<StoreRecord> | Iterable<StoreRecord>
  close(): Promise<void> | void
}

/** An empty store, which is marked as an unfinished copy until `finish`. */
export interface CopyTarget {
  write(batch: RecordBatch): Promise<void> | void
  finish(): Promise<void> | void
  close(): Promise<void> | void
}

/** One store, as either side of a copy. */
export interface Transfer {
  /** For messages. It holds no password. */
  name: string
  /** The same for one store, by whatever path or address it is reached. */
  identity(): Promise<string> | string
  openSource(): Promise<CopySource>
  /** Clears what an unfinished copy, or a gateway that took no run, has left. */
  openTarget(): Promise<CopyTarget>
}
