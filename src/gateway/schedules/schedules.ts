import { messageOf, refusal } from '../../protocol/failures.js'
import { clip } from '../../protocol/json.js'
import { nearestHint } from '../../protocol/nearest.js'
import { ADMIN_SCOPE } from '../auth/claims.js'
import type { Caller } from '../runs/caller.js'
import type { Started } from '../runs/service/admission.js'
import { within } from '../within.js'
import { digestOfSettings, Schedule, type ScheduleParts, type ScheduleSummary } from './schedule.js'
import type { AllSchedules } from './settings.js'

/** How long a gateway that is stopping waits for the ticks in hand. */
const STOP_MS = 1_000

function requireAdmin(caller: Caller): void {
  if (caller.admin && !caller.parent) return
  throw refusal('forbidden', `Schedules need a token with the scope ${ADMIN_SCOPE}.`)
}

/** The configured schedules, and what an admin may ask of them. */
export class Schedules {
  readonly #parts: ScheduleParts
  #all = new Map<string, Schedule>()
  #state: 'new' | 'started' | 'stopped' = 'new'
  #retiring: Promise<void> = Promise.resolve()

  constructor(parts: ScheduleParts, settings: AllSchedules) {
    this.#parts = parts
    this.configure(settings)
  }

  start(): void {
    if (this.#state !== 'new') return
    this.#state = 'started'
    for (const schedule of this.#all.values()) schedule.start()
    this.#retireLater([])
  }

  /** A schedule whose settings are the same goes on undisturbed. */
  configure(settings: AllSchedules): void {
    const before = this.#all
    this.#all = new Map()
    for (const [name, one] of Object.entries(settings)) {
      const kept = before.get(name)?.digest === digestOfSettings(one)
      const schedule = kept ? before.get(name)! : new Schedule(name, one, this.#parts)
      this.#all.set(name, schedule)
      if (!kept && this.#state === 'started') schedule.start()
    }
    const gone = [...before.values()].filter((one) => this.#all.get(one.name) !== one)
    if (this.#state === 'started' && gone.length > 0) this.#retireLater(gone)
  }

  async stop(): Promise<void> {
    this.#state = 'stopped'
    const stopping = [...this.#all.values()].map((schedule) => schedule.stop())
    await within(STOP_MS, Promise.all([...stopping, this.#retiring]))
  }

  async list(caller: Caller): Promise<ScheduleSummary[]> {
    requireAdmin(caller)
    return Promise.all([...this.#all.values()].map((schedule) => schedule.summary()))
  }

  async fire(caller: Caller, name: string): Promise<Started> {
    requireAdmin(caller)
    const schedule = this.#all.get(name)
    if (!schedule) {
      const hint = nearestHint(name, this.#all.keys())
      throw refusal('tool_unavailable', `There is no schedule "${clip(name)}"${hint}.`)
    }
    const started = await schedule.fire()
    const about = { schedule: name, paperclip_id: started.id, user_id: caller.user }
    this.#parts.log.info(about, 'schedule fired by hand')
    return started
  }

  #retireLater(gone: readonly Schedule[]): void {
    this.#retiring = Promise.all([this.#retiring, ...gone.map((schedule) => schedule.stop())])
      .then(() => this.#retire(gone.map(({ name }) => name)))
      .catch((error: unknown) => {
        this.#parts.log.debug({ cause: messageOf(error) }, 'removed schedules were not noted')
      })
  }

  /**
   * Notes which schedules have been removed, so that one which comes back counts as new. A schedule
   * for an agent that this gateway lacks is left alone, since it may be another gateway's.
   */
  async #retire(gone: readonly string[]): Promise<void> {
    const { ticks, agents } = this.#parts
    for (const name of await ticks.names()) {
      while (!this.#all.has(name)) {
        const record = await ticks.settle(name)
        if (!record?.digest || !(gone.includes(name) || agents.all.has(record.agent_id))) break
        if (await ticks.replace(name, { ...record, digest: undefined })) break
      }
    }
  }
}
