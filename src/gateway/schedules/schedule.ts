/**
 * One schedule at one gateway. At a tick every gateway tries to claim it in the schedule's record. The
 * one that does starts the run, and closes the claim. A claim that stays open is taken over. The run's
 * id follows from the tick, so a gateway that was only slow joins the run of the one that took over.
 */
import { messageOf, PaperclipError, refusal } from '../../protocol/failures.js'
import { canonicalJson } from '../../protocol/json.js'
import type { RunSnapshot } from '../../protocol/messages.js'
import { newPaperclipId } from '../../protocol/names.js'
import { digestOf } from '../agents/contracts.js'
import type { AgentRegistry } from '../agents/registry.js'
import type { Log } from '../log.js'
import { hasEnded } from '../runs/run.js'
import type { Started } from '../runs/service/admission.js'
import type { RunService } from '../runs/service/service.js'
import { summaryOf } from '../runs/views.js'
import type { ScheduleSettings } from './settings.js'
import type { TickRecord, TickRecords } from './tick-records.js'
import { Timetable } from './timetable.js'

/** How long another gateway's claim is respected, by this gateway's own clock. */
const CLAIM_MS = 5_000
const CLAIM_POLL_MS = 100
const RETRY_MS = 1_000
/** Timers do not follow the time of day when that is set, or when the machine sleeps. */
const LONGEST_SLEEP_MS = 1_000

type TickOutcome = 'started' | 'skipped' | 'refused' | 'delayed'

export interface TickObserver {
  ticked(agentId: string, schedule: string, outcome: TickOutcome): void
}

export interface ScheduleParts {
  service: Pick<RunService, 'start' | 'idFor'>
  agents: Pick<AgentRegistry, 'all'>
  ticks: TickRecords
  observer: TickObserver
  log: Log
}

export interface ScheduleSummary extends Pick<
  ScheduleSettings,
  'cron' | 'timezone' | 'agent_id' | 'action'
> {
  name: string
  user_id: string
  next_tick: string
  last_run?: RunSnapshot
}

const iso = (time: number): string => new Date(time).toISOString()

/** A refusal that the same request would get again. */
const isFinal = (error: unknown): boolean =>
  error instanceof PaperclipError && !error.failure.retryable

export const digestOfSettings = (settings: ScheduleSettings): string =>
  digestOf(canonicalJson(settings))

export class Schedule {
  readonly name: string
  readonly digest: string
  readonly #settings: ScheduleSettings
  readonly #parts: ScheduleParts
  readonly #log: Log
  readonly #timetable: Timetable
  /** When these settings came into use, until the record has been compared with them. */
  #newSince?: number
  #claimSeen?: { version: number; at: number }
  #lookAt = 0
  #looking?: Promise<void>
  #timer?: NodeJS.Timeout
  #failing = false
  #stopped = false

  constructor(name: string, settings: ScheduleSettings, parts: ScheduleParts) {
    this.name = name
    this.digest = digestOfSettings(settings)
    this.#settings = settings
    this.#parts = parts
    this.#log = parts.log.child({ schedule: name, agent_id: settings.agent_id })
    this.#timetable = new Timetable(settings.cron, settings.timezone)
  }

  start(): void {
    this.#newSince = Date.now()
    this.#wake()
  }

  /** Resolves once the tick in hand is dealt with. */
  async stop(): Promise<void> {
    this.#stopped = true
    clearTimeout(this.#timer)
    await this.#looking
  }

  async summary(): Promise<ScheduleSummary> {
    const { name } = this
    const { cron, timezone, agent_id, action, user: user_id } = this.#settings
    const record = await this.#parts.ticks.settle(name)
    const last = await this.#parts.ticks.runOf(name, record?.last_run_id)
    const next_tick = iso(this.#timetable.next(Math.max(Date.now(), record?.done_until ?? 0)))
    const last_run = last && summaryOf(last)
    return { name, cron, timezone, agent_id, action, user_id, next_tick, last_run }
  }

  /** Starts a run beside the timetable. It counts as the last run, and takes the place of no tick. */
  async fire(): Promise<Started> {
    const record = await this.#record()
    if (await this.#lastRunIsLive(record)) {
      const message = `The last run of "${this.name}", ${record.last_run_id}, is still live. Wait for it, or cancel it.`
      throw refusal('conflict', message)
    }
    const claimed = !this.#isClaimed(record) && (await this.#claim(record, newPaperclipId()))
    if (claimed) return this.#startRun(claimed)
    throw refusal('conflict', `"${this.name}" is starting a run just now. Try again shortly.`)
  }

  #wake(): void {
    if (this.#stopped) return
    const left = this.#lookAt - Date.now()
    if (left > 0) {
      this.#timer = setTimeout(() => this.#wake(), Math.min(left, LONGEST_SLEEP_MS)).unref()
      return
    }
    this.#looking = this.#look().then(
      (at) => this.#lookAgain(at, false),
      (error: unknown) => {
        if (!this.#failing && !this.#stopped)
          this.#log.warn({ cause: messageOf(error) }, 'a schedule cannot use the store, and waits')
        this.#lookAgain(Date.now() + RETRY_MS, true)
      },
    )
  }

  #lookAgain(at: number, failing: boolean): void {
    this.#lookAt = at
    this.#failing = failing
    this.#wake()
  }

  /** Deals with the latest tick that is due, if there is one. Gives the time for the next look. */
  async #look(): Promise<number> {
    const record = await this.#record()
    const now = Date.now()
    const tick = this.#timetable.latest(record.done_until, now)
    if (tick === undefined) return this.#timetable.next(Math.max(now, record.done_until))
    if (this.#isClaimed(record)) return now + CLAIM_POLL_MS
    if (await this.#lastRunIsLive(record)) await this.#skip(record, tick)
    else await this.#run(record, tick)
    return now
  }

  /** Reads the record. For a new or changed schedule, it first marks all earlier ticks as done. */
  async #record(): Promise<TickRecord> {
    const { name, digest } = this
    const { ticks } = this.#parts
    for (;;) {
      const record = await ticks.settle(name)
      // Compared only once, so that gateways whose settings differ for a while do not undo each other.
      if (record?.digest === digest) this.#newSince = undefined
      if (record && this.#newSince === undefined) return record
      const done_until = Math.max(record?.done_until ?? 0, this.#newSince ?? Date.now())
      const { agent_id } = this.#settings
      if (await ticks.replace(name, { version: 0, ...record, digest, agent_id, done_until }))
        this.#newSince = undefined
    }
  }

  #isClaimed({ claim, version }: TickRecord): boolean {
    if (!claim) return false
    if (this.#claimSeen?.version !== version) this.#claimSeen = { version, at: Date.now() }
    return Math.abs(Date.now() - this.#claimSeen.at) < CLAIM_MS
  }

  async #lastRunIsLive({ last_run_id }: TickRecord): Promise<boolean> {
    const run = await this.#parts.ticks.runOf(this.name, last_run_id)
    return run !== undefined && !hasEnded(run)
  }

  #claim(record: TickRecord, run_id: string, tick?: number): Promise<TickRecord | undefined> {
    const { name, digest } = this
    return this.#parts.ticks.replace(name, { ...record, digest, claim: { run_id, tick } })
  }

  async #skip(record: TickRecord, tick: number): Promise<void> {
    const skipped = { ...record, done_until: tick, claim: undefined }
    if (!(await this.#parts.ticks.replace(this.name, skipped))) return
    this.#count('skipped')
    const about = { tick: iso(tick), paperclip_id: record.last_run_id }
    this.#log.warn(about, 'tick skipped, as the last run is live')
  }

  async #run(record: TickRecord, tick: number): Promise<void> {
    const id = await this.#parts.service.idFor(this.#settings.user, ['schedule', this.name, tick])
    const claimed = await this.#claim(record, id, tick)
    if (!claimed) return
    try {
      if ((await this.#startRun(claimed)).joined) return
      this.#count('started')
      this.#log.info({ tick: iso(tick), paperclip_id: id }, 'tick started a run')
    } catch (error) {
      const about = { tick: iso(tick), cause: messageOf(error) }
      this.#count(isFinal(error) ? 'refused' : 'delayed')
      if (isFinal(error)) this.#log.error(about, 'tick refused')
      else this.#log.warn(about, 'tick delayed, and will be tried again')
    }
  }

  /** After a failure that may pass, the claim stays open, since the run may have been stored. */
  async #startRun(claimed: TickRecord): Promise<Started> {
    const { service, agents, ticks } = this.#parts
    const { name } = this
    const { agent_id, action, input, user, timezone } = this.#settings
    const { run_id, tick = Date.now() } = claimed.claim!
    // Whoever writes the configuration may call the agents in it.
    const required = agents.all.get(agent_id)?.settings.requires_scope ?? []
    const scopes = [...new Set(this.#settings.scopes.concat(required))]
    const context = { timezone, schedule: name, scheduled_at: iso(tick) }
    // If this fails, the next reader of the record closes the claim, or takes it over.
    const close = (lastRunId?: string) => ticks.closeClaim(name, claimed, lastRunId).catch(() => {})
    try {
      const started = await service.start(
        { user, scopes, admin: false, claims: {} },
        { paperclip_id: run_id, agent_id, action, input, context },
        {},
        { schedule: name },
      )
      await close(run_id)
      return started
    } catch (error) {
      if (isFinal(error)) await close(claimed.last_run_id)
      throw error
    }
  }

  #count(outcome: TickOutcome): void {
    this.#parts.observer.ticked(this.#settings.agent_id, this.name, outcome)
  }
}
