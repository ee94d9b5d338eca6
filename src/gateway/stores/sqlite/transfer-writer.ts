/** Writes records into an empty SQLite store. The next gateway builds the queue from the live runs. */
import { hasEnded, type RunRequest } from '../../runs/run.js'
import { placeOf } from '../../scheduler/place.js'
import { eachKind, type RecordBatch } from '../copy/records.js'
import { Batch } from './batch.js'
import { copyConversation, copyTurn } from './conversation-tables.js'
import { CounterTable } from './counter-table.js'
import { FileTables } from './file-tables.js'
import type { Statements } from './statements.js'
import { VALUE } from './values.js'

export function recordWriter(sql: Statements): (records: RecordBatch) => void {
  const writeBatch = Batch.writer(sql)
  const files = new FileTables(sql)
  /** Writes a kind whose rows a `Batch` knows. */
  const batched =
    <Record>(add: (batch: Batch, record: Record) => void) =>
    (records: Record[]): void => {
      const batch = new Batch()
      for (const record of records) add(batch, record)
      writeBatch(batch)
    }

  const write = (records: RecordBatch): Iterable<void> =>
    eachKind(records, {
      lastNumber: ([n]) => sql.run("INSERT INTO notes VALUES ('last_number', ?)", [String(n)]),
      run: batched((batch, { request, answer, ...run }) => {
        const parked = hasEnded(run) ? undefined : placeOf(run).parked
        batch.insert({ ...run, epoch: 0, parked }, JSON.parse(request) as RunRequest)
        if (answer !== undefined) batch.answer(run.n, run.signals.answer!.seq, answer)
      }),
      events: batched((batch, { n, chunk }) => batch.chunk('chunks', n, ...chunk)),
      steps: batched((batch, { n, chunk }) => batch.chunk('steps', n, ...chunk)),
      conversation: (conversations) => conversations.forEach((one) => copyConversation(sql, one)),
      turn: (turns) => turns.forEach((one) => copyTurn(sql, one)),
      usage: batched((batch, record) => batch.replaceUsage(record)),
      file: (all) => all.forEach((file) => files.add(file)),
      fileName: (names) => names.forEach((name) => files.addName(name.file_id, name)),
      message: batched((batch, one) => batch.message(one)),
      counter: (counters) => new CounterTable(sql).add(counters),
      value: batched((batch, { key, value }) => batch.note(`${VALUE}:${key}`, value)),
    })
  return (records) => void sql.transaction(() => [...write(records)])
}
