/** Copies one store to another, a batch at a time. */
import { setImmediate as nextTurn } from 'node:timers/promises'
import { messageOf } from '../../../protocol/failures.js'
import { StartupError } from '../../startup-error.js'
import {
  KIND_NAMES,
  KINDS,
  type CopySource,
  type CopyTarget,
  type Kind,
  type RecordBatch,
  type Records,
  type Transfer,
} from './records.js'

/** A batch is written once it reaches either. */
const BATCH_RECORDS = 2_000
const BATCH_CHARS = 2 * 1024 * 1024

export type Counts = Record<Kind, number>
/** Hears what share is done, from 0 to 1, once the target is marked and after each batch. */
export type OnProgress = (share: number, counts: Counts) => void

export async function copyStore(
  from: Transfer,
  to: Transfer,
  onProgress: OnProgress,
): Promise<Counts> {
  if ((await from.identity()) === (await to.identity())) {
    throw new StartupError(
      `Both files name the store ${from.name}. Name a new store in the file given to --to.`,
    )
  }
  const source = await from.openSource()
  try {
    const target = await to.openTarget()
    try {
      return await copyRecords(source, target, onProgress)
    } catch (cause) {
      throw new StartupError(
        `The copy stopped: ${messageOf(cause).replace(/\.$/, '')}. Nothing was taken from ${from.name}, and no gateway will start on ${to.name}. Mend the cause, and copy again.`,
        { cause },
      )
    } finally {
      await target.close()
    }
  } finally {
    await source.close()
  }
}

const forEachKind = (make: () => unknown): unknown =>
  Object.fromEntries(KIND_NAMES.map((kind) => [kind, make()]))

async function copyRecords(
  source: CopySource,
  target: CopyTarget,
  onProgress: OnProgress,
): Promise<Counts> {
  const counts = forEachKind(() => 0) as Counts
  let batch = forEachKind(() => []) as RecordBatch
  let [records, chars, done] = [0, 0, 0]

  function add<K extends Kind>(kind: K, record: Records[K]): void {
    batch[kind].push(record)
    records++
    chars += JSON.stringify(record).length
    counts[kind] += KINDS[kind].holds?.(record) ?? 1
    if (KINDS[kind].inTotal) done++
  }

  async function flush(): Promise<void> {
    await target.write(batch)
    batch = forEachKind(() => []) as RecordBatch
    records = chars = 0
    // SQLite's driver frees native memory only between turns of the event loop.
    await nextTurn()
  }

  onProgress(0, counts)
  for await (const [kind, record] of source.records()) {
    add(kind, record)
    if (records < BATCH_RECORDS && chars < BATCH_CHARS) continue
    await flush()
    onProgress(Math.min(done / (source.total || 1), 0.99), counts)
  }
  await flush()
  await target.finish()
  onProgress(1, counts)
  return counts
}
