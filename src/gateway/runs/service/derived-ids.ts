/** Run ids that follow from a sender's own key, such as an A2A message's id. */
import { createHash, createHmac, randomBytes } from 'node:crypto'
import type { RunStore, Store } from '../../stores/store.js'

export type IdSource = readonly (string | number)[]

/** A UUID of version 8, which leaves its bits to the application. */
const toId = (hex: string): string =>
  hex.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, 'pc-$1-$2-8$3-8$4-$5')

/** What format 1 stored such runs under. Anyone can work it out, and so take it first. */
export const unkeyedId = (source: IdSource): string =>
  toId(createHash('sha256').update(JSON.stringify(source)).digest('hex'))

export class DerivedIds {
  private constructor(
    private readonly runs: RunStore,
    private readonly secret: string,
  ) {}

  /** The secret lives in the store, so that all gateways agree, now and after a restart. */
  static async open({ runs, values }: Pick<Store, 'runs' | 'values'>): Promise<DerivedIds> {
    const fresh = randomBytes(32).toString('base64url')
    return new DerivedIds(runs, await values.set('id_key', fresh, 'keep'))
  }

  /** An id that nobody else can predict, unless the user has a run under the unkeyed one. */
  async idFor(user: string, source: IdSource): Promise<string> {
    const earlier = await this.runs.get(unkeyedId(source))
    if (earlier?.header.user === user) return earlier.header.id
    return toId(createHmac('sha256', this.secret).update(JSON.stringify(source)).digest('hex'))
  }
}
