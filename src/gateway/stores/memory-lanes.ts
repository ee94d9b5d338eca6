import type { RunHeader } from '../runs/run.js'
import { fairOrder, isCapped, partyOf, type Standing } from '../scheduler/fairness.js'
import { bandOf } from '../scheduler/place.js'
import { SortedList } from './sorted-list.js'
import { runsPerLane, type Lane } from './store.js'

interface Ready {
  run: { header: RunHeader }
  rank: number
}

/** `rank` is that of its first run. */
interface MemoryLane extends Standing {
  party: string
  runs: SortedList<Ready>
}

interface Party {
  running: number
  /** The lane of its runs with no parent, and the lane of its child runs. */
  lanes: [MemoryLane?, MemoryLane?]
}

/** One agent's ready runs, and how many slots each party has there. */
export class MemoryLanes {
  readonly #parties = new Map<string, Party>()
  /** A list for each band and kind of lane, by `running`. So the capped ones are at its end. */
  readonly #lists: (SortedList<MemoryLane> | undefined)[] = []

  add(ready: Ready): void {
    const { header } = ready.run
    this.#change(header, ({ lanes }) => {
      const child = header.parent !== undefined
      const lane = (lanes[child ? 1 : 0] ??= {
        party: partyOf(header),
        child,
        rank: 0,
        running: 0,
        runs: new SortedList<Ready>(({ rank }) => rank),
      })
      lane.runs.add(ready)
    })
  }

  delete(ready: Ready): void {
    const { header } = ready.run
    this.#change(header, ({ lanes }) => {
      const kind = header.parent ? 1 : 0
      lanes[kind]?.runs.delete(ready)
      if (lanes[kind]?.runs.size === 0) lanes[kind] = undefined
    })
  }

  /** The run has taken a slot, or freed one. */
  count(header: RunHeader, change: 1 | -1): void {
    this.#change(header, (party) => (party.running += change))
  }

  standingOf(header: RunHeader, rank: number): Standing {
    const running = this.#parties.get(partyOf(header))?.running ?? 0
    return { rank, running, child: header.parent !== undefined }
  }

  next(perParty?: number): Standing | undefined {
    return this.#first(1, perParty)[0]
  }

  view(depth: number, perParty?: number): Lane[] {
    const lanes = this.#first(depth, perParty)
    return lanes.map(({ party, child, running, runs }) => ({
      party,
      child,
      running,
      runs: runs
        .first(runsPerLane(depth, lanes.length))
        .map(({ run, rank }) => ({ id: run.header.id, rank })),
    }))
  }

  #first(count: number, perParty?: number): MemoryLane[] {
    const lanes: MemoryLane[] = []
    for (const list of this.#lists) {
      for (const lane of list?.first(count) ?? []) if (!isCapped(lane, perParty)) lanes.push(lane)
    }
    return lanes.sort(fairOrder).slice(0, count)
  }

  /** A party's lanes leave their lists while it changes, and come back in their new places. */
  #change(header: RunHeader, change: (party: Party) => void): void {
    const name = partyOf(header)
    let party = this.#parties.get(name)
    if (!party) this.#parties.set(name, (party = { running: 0, lanes: [] }))
    for (const lane of party.lanes) if (lane) this.#listOf(lane).delete(lane)
    change(party)
    for (const lane of party.lanes) {
      if (!lane) continue
      lane.rank = lane.runs.lowest
      lane.running = party.running
      this.#listOf(lane).add(lane)
    }
    if (party.running === 0 && !party.lanes.some(Boolean)) this.#parties.delete(name)
  }

  #listOf({ rank, child }: MemoryLane): SortedList<MemoryLane> {
    const index = 2 * bandOf(rank) + Number(child)
    return (this.#lists[index] ??= new SortedList(({ running }) => running))
  }
}
