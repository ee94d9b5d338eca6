/** The folder of requests. Anyone may write to it at any moment, another gateway included. */
import { constants, type Stats } from 'node:fs'
import { lstat, mkdir, mkdtemp, readdir, readFile, rename, rm, rmdir } from 'node:fs/promises'
import { join } from 'node:path'
import { ifMissing, pathOf, RAW } from './paths.js'

/** Not hidden, and not the lock that Word keeps beside an open file. */
const REQUEST = /^(?!\.|~\$).*\.json$/is
const ASIDE = '.paperclip-aside-'
const REFUSED = '.refused'

/** One state of one file. */
export interface Saved {
  name: string
  stats: Stats
}

export const isSame = (one: Stats, other: Stats | undefined): boolean =>
  one.mtimeMs === other?.mtimeMs && one.size === other.size && one.ino === other.ino

export class Inbox {
  readonly #folder: string
  #asides = new Set<string>()

  constructor(folder: string) {
    this.#folder = folder
  }

  /** The names that may be requests. Puts back any that a crash left in mid-removal. */
  async list(): Promise<string[]> {
    const names = await readdir(this.#folder, RAW).catch(ifMissing)
    if (!names) return mkdir(this.#folder, { recursive: true }).then(() => [])
    const asides = names.filter((name) => name.startsWith(ASIDE))
    const lingering = asides.filter((name) => this.#asides.has(name))
    this.#asides = new Set(asides)
    // One that cannot be put back now is tried at the next listing, and holds up no other file.
    await Promise.allSettled(lingering.map((name) => this.#putBack(join(this.#folder, name))))
    return names.filter((name) => REQUEST.test(name))
  }

  look(name: string): Promise<Stats | undefined> {
    return lstat(pathOf(this.#folder, name)).catch(ifMissing)
  }

  async holds({ name, stats }: Saved): Promise<boolean> {
    return isSame(stats, await this.look(name))
  }

  read(name: string): Promise<Buffer> {
    const flag = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK
    return readFile(pathOf(this.#folder, name), { flag })
  }

  /**
   * Removes the file unless it has been saved again, or with `keep` moves it to `.refused`.
   * It is moved aside before it is checked, as a save could land between a check and an unlink.
   */
  async remove({ name, stats }: Saved, keep: boolean): Promise<void> {
    const aside = await mkdtemp(join(this.#folder, ASIDE))
    const moved = pathOf(aside, name)
    try {
      await rename(pathOf(this.#folder, name), moved)
      if (!isSame(stats, await lstat(moved))) return
      if (!keep) return await rm(moved)
      const refused = join(this.#folder, REFUSED)
      await mkdir(refused, { recursive: true })
      await rename(moved, pathOf(refused, name))
    } finally {
      await this.#putBack(aside).catch(ifMissing)
    }
  }

  async #putBack(aside: string): Promise<void> {
    for (const name of await readdir(aside, RAW)) {
      const superseded = await this.look(name)
      if (superseded) await rm(pathOf(aside, name))
      else await rename(pathOf(aside, name), pathOf(this.#folder, name))
    }
    await rmdir(aside)
  }
}
