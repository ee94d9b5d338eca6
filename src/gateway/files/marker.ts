/**
 * Gateways that share a store must share their files. So the first to need a place for files puts an
 * empty marker there, and its name in the store. A gateway whose place lacks it has another place.
 */
import { randomUUID } from 'node:crypto'
import { Readable } from 'node:stream'
import { messageOf } from '../../protocol/failures.js'
import type { Log } from '../log.js'
import { StartupError } from '../startup-error.js'
import type { ValueStore } from '../stores/store.js'
import { within } from '../within.js'
import type { Blobs } from './blobs.js'
import type { UploadsSettings } from './settings.js'

const KEY = 'uploads_marker'
const START_UP_MS = 5_000
const SHARE = 'Set uploads.s3, or uploads.path to a folder that all of them share.'

export class UploadsMarker {
  readonly #values: ValueStore
  readonly #blobs: Blobs
  #found = false

  constructor(values: ValueStore, blobs: Blobs) {
    this.#values = values
    this.#blobs = blobs
  }

  /** Rejects with a StartupError if the store's files are elsewhere. `claim` sets a marker if none is. */
  async check(claim: boolean): Promise<void> {
    if (this.#found) return
    const name = (await this.#values.get(KEY)) ?? (claim ? await this.#claim() : undefined)
    if (name === undefined) return
    this.#found = await this.#blobs.has(name)
    if (this.#found) return
    throw new StartupError(
      `The gateways of this store do not share their uploads: its files are not in ${this.#blobs.place}. ${SHARE} If the files have moved or are lost, put an empty file named ${name} there.`,
    )
  }

  /** Only a place that the configuration names can stop a start, since a cluster may use no files. */
  async checkAtStart({ path, s3 }: UploadsSettings, log: Log): Promise<void> {
    const named = path !== undefined || s3 !== undefined
    const { place } = this.#blobs
    try {
      await within(START_UP_MS, this.check(named))
    } catch (error) {
      if (!(error instanceof StartupError))
        return log.warn({ place, cause: messageOf(error) }, 'the place for uploads is failing')
      if (named) throw error
      return log.error(`${error.message} Until then this gateway refuses files.`)
    }
    if (!named) log.warn(`Uploads go to ${place}, which other gateways may not share. ${SHARE}`)
  }

  async #claim(): Promise<string> {
    const mine = `paperclip-${randomUUID()}`
    await this.#blobs.write(mine, Readable.from([]), 0)
    const stands = await this.#values.set(KEY, mine, 'keep')
    if (stands !== mine) await this.#blobs.remove(mine)
    return stands
  }
}
