/** Judges the webhooks, ticks and files of a chaos run. Like ../check.ts, it does no I/O. */
import { isDeepStrictEqual } from 'node:util'
import { isEnding, type Event, type Finding, type RunRecord, type Violation } from '../check.js'

/** One try of a webhook, with its body. */
export interface Delivery {
  webhook_id: string
  taken: boolean
  signed: boolean
  type: string
  data: { paperclip_id: string; status: string; last_seq: number; response?: object }
}

/** An agent's own record that it began a scheduled run. */
export interface Tick {
  id: string
  scheduled_at: string
}

export interface Effects {
  deliveries: Delivery[]
  ticks: Tick[]
  tickRuns: Pick<RunRecord, 'id' | 'stored'>[]
  /** When the last fault was over. */
  calmAt: number
  /** The SHA-256 of what the gateway gave for each named file, by its id. None for a 404. */
  digests: Record<string, string | undefined>
}

type History = Effects & { runs: RunRecord[] }

/** The references in a run's input and result. */
export function filesOf({ request, stored }: RunRecord): { file_id: string; sha256: string }[] {
  const result = stored?.find(isEnding)?.payload.data
  return [request.input.file, result?.file].filter(Boolean)
}

function groupBy<Item>(items: Item[], keyOf: (item: Item) => unknown): Map<unknown, Item[]> {
  const groups = new Map<unknown, Item[]>()
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item])
  return groups
}

export function checkEffects(history: History): Violation[] {
  const { runs, deliveries, ticks, tickRuns, calmAt, digests } = history
  const violations: Violation[] = []
  const report = (id: string, findings: Iterable<Finding>) => {
    for (const [rule, detail] of findings) violations.push({ rule, id, detail })
  }

  const byRun = groupBy(deliveries, ({ data }) => data.paperclip_id)
  for (const { id, stored } of [...runs.filter(({ live }) => live), ...tickRuns]) {
    report(id, checkWebhooks(stored ?? [], byRun.get(id) ?? []))
  }
  for (const { id, live } of runs) {
    if (!live && byRun.has(id)) report(id, [['wrong_webhook', 'it is a child run']])
  }
  // The other runs were deleted, which takes the response out of a webhook between two tries.
  const kept = new Set([...runs, ...tickRuns].map(({ id }) => id))
  const lasting = ({ data }: Delivery) =>
    kept.has(data.paperclip_id) ? data : { ...data, response: undefined }
  for (const [first, ...others] of groupBy(deliveries, (one) => one.webhook_id).values()) {
    if (others.every((other) => isDeepStrictEqual(lasting(other), lasting(first)))) continue
    report(first.data.paperclip_id, [['wrong_webhook', `${first.webhook_id} had two bodies`]])
  }

  for (const [time, [first, ...others]] of groupBy(ticks, (one) => one.scheduled_at)) {
    const other = others.find(({ id }) => id !== first.id)
    if (other) report(other.id, [['tick_twice', `${time} also started ${first.id}`]])
  }
  for (const { id, stored } of tickRuns) {
    if (!stored) report(id, [['lost', 'a tick began it, and it is not stored']])
  }
  if (!ticks.some(({ scheduled_at }) => Date.parse(scheduled_at) > calmAt)) {
    report('', [['ticks_stopped', 'no tick came after the last fault']])
  }

  for (const run of runs) {
    for (const { file_id, sha256 } of filesOf(run)) {
      if (!digests[file_id]) report(run.id, [['file_missing', file_id]])
      else if (digests[file_id] !== sha256) report(run.id, [['file_damaged', file_id]])
    }
  }
  return violations
}

/** A later `input_required` may only restate a question, so it need not be sent. */
function* checkWebhooks(journal: Event[], deliveries: Delivery[]): Generator<Finding> {
  const bySeq = groupBy(deliveries, ({ data }) => data.last_seq)
  const owed = [journal.find(({ event }) => event === 'input_required'), journal.find(isEnding)]
  for (const { event, seq } of owed.filter((one) => one !== undefined)) {
    if (!bySeq.get(seq)?.some(({ taken }) => taken)) yield ['webhook_lost', `${event} at ${seq}`]
  }
  for (const [seq, tries] of bySeq) {
    const ids = new Set(tries.map(({ webhook_id }) => webhook_id))
    if (ids.size > 1) yield ['webhook_doubled', `event ${seq} came as ${[...ids].join(' and ')}`]
    if (tries.some(({ signed }) => !signed)) yield ['wrong_webhook', 'its signature is wrong']

    const { type, data } = tries[0]
    const { event, payload } = journal.find((one) => one.seq === seq) ?? {}
    const isTrue = type === `run.${event}` && data.status === event
    if (!isTrue || (event === 'completed' && !isDeepStrictEqual(data.response, payload))) {
      yield ['wrong_webhook', `${type} is not what the journal has at ${seq}`]
    }
  }
}

/** A check of a run in which none of this happened would prove nothing. */
export const effectFigures = ({ deliveries, ticks, digests }: Effects) => ({
  webhooks: new Set(deliveries.map(({ webhook_id }) => webhook_id)).size,
  webhook_tries: deliveries.length,
  ticks: new Set(ticks.map(({ scheduled_at }) => scheduled_at)).size,
  files: Object.keys(digests).length,
})
