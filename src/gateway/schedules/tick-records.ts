/**
 * How far each schedule has come, kept in the store's values. Each change is a new key with the next
 * version number, which only one gateway can set. So of those that have read one version, one changes
 * it, and a gateway that wakes from a stall cannot put an old record back.
 */
import { randomUUID } from 'node:crypto'
import type { Run } from '../runs/run.js'
import type { Store } from '../stores/store.js'

const KEY = /^schedule:(.+):(\d+)$/
const keyOf = (name: string, version: number): string => `schedule:${name}:${version}`

/** This shape is part of the store's format. */
export interface TickRecord {
  version: number
  /** The digest of the schedule's settings. One that has been removed has none. */
  digest?: string
  agent_id: string
  /** No tick up to this time is to run any more. */
  done_until: number
  last_run_id?: string
  /** A gateway has set out to start this run, for a tick or else by hand. */
  claim?: { run_id: string; tick?: number }
}

export class TickRecords {
  readonly #store: Pick<Store, 'values' | 'runs'>
  /** The version that this gateway set last. A store may hold it in memory until we delete it. */
  readonly #written = new Map<string, number>()

  constructor(store: Pick<Store, 'values' | 'runs'>) {
    this.#store = store
  }

  /** Of every schedule that the store knows. */
  async names(): Promise<string[]> {
    return [...new Set((await this.#keys()).map(({ name }) => name))]
  }

  /** Reads the record. If the run of its claim exists, it first closes the claim with that as the last run. */
  async settle(name: string): Promise<TickRecord | undefined> {
    for (;;) {
      const record = await this.#read(name)
      if (!record?.claim || !(await this.runOf(name, record.claim.run_id))) return record
      await this.closeClaim(name, record, record.claim.run_id)
    }
  }

  /** Comes before runs are swept. After that, a claim with no run is one whose run never began. */
  async settleAll(): Promise<void> {
    for (const name of await this.names()) await this.settle(name)
  }

  async closeClaim(name: string, record: TickRecord, last_run_id?: string): Promise<void> {
    const done_until = Math.max(record.done_until, record.claim!.tick ?? 0)
    await this.replace(name, { ...record, done_until, last_run_id, claim: undefined })
  }

  /** Stores the version after `changed.version`. Gives nothing if another gateway came first. */
  async replace(name: string, changed: TickRecord): Promise<TickRecord | undefined> {
    const { values } = this.#store
    const record = { ...changed, version: changed.version + 1 }
    // Two gateways may make the very same change.
    const text = JSON.stringify({ ...record, writer: randomUUID() })
    const stands = await values.set(keyOf(name, record.version), text, 'keep')
    const own = this.#written.get(name) ?? record.version
    this.#written.set(name, Math.max(own, record.version))
    // The key is also free if the record has since moved on, and the key has been deleted.
    const versions = await this.#versions(name)
    const newest = Math.max(...versions)
    for (const version of new Set([...versions, own])) {
      if (version < newest) await values.delete(keyOf(name, version))
    }
    return stands === text && newest === record.version ? record : undefined
  }

  /** The run, if this schedule started it. Once a run is deleted, anyone may use its id. */
  async runOf(name: string, id: string | undefined): Promise<Run | undefined> {
    const run = id === undefined ? undefined : await this.#store.runs.get(id)
    return run?.header.schedule === name ? run : undefined
  }

  async #read(name: string): Promise<TickRecord | undefined> {
    for (let missing = 0; ;) {
      const newest = Math.max(0, ...(await this.#versions(name)))
      if (newest === missing) return undefined
      const text = await this.#store.values.get(keyOf(name, newest))
      if (text !== undefined) return JSON.parse(text) as TickRecord
      missing = newest
    }
  }

  async #versions(name: string): Promise<number[]> {
    return (await this.#keys()).filter((key) => key.name === name).map(({ version }) => version)
  }

  async #keys(): Promise<{ name: string; version: number }[]> {
    return (await this.#store.values.keys()).flatMap((key) => {
      const [, name, version] = KEY.exec(key) ?? []
      return name === undefined ? [] : { name, version: Number(version) }
    })
  }
}
