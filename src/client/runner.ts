import { refusal } from '../protocol/failures.js'
import { isEnding } from '../protocol/flow.js'
import { findNonJson, isObject, type FoundBlob } from '../protocol/json.js'
import type { ResultPayload } from '../protocol/messages.js'
import type { CallOptions, Client } from './client.js'
import { cachedRun, cacheRun, withStorage } from './memory.js'
import { ignore, quiet } from './quiet.js'
import { unsent, type Run } from './run.js'
import { IDLE, type RunnerState } from './state.js'

export interface RunnerOptions extends Omit<CallOptions, 'paperclip_id' | 'signal' | 'rerun_of'> {
  /** For this long, a request that succeeded is answered by its earlier run, for the same user. */
  cache_ms?: number
  /** Keeps the run's id in `sessionStorage` under this name, and picks the run up after a reload. */
  storage_key?: string
}

/** A request by plain names. */
export interface RunRequest extends CallOptions {
  agent_id: string
  action: string
  input?: object
}

/** The latest of a series of runs, as one button sees them. The functions need no `this`. */
export interface Runner<Input = RunRequest, Data = unknown, Declared = Record<never, never>> {
  /** The same object until something changes. */
  readonly state: RunnerState<Data, Declared>
  readonly subscribe: (listener: (state: RunnerState<Data, Declared>) => void) => () => void
  /**
   * Joins the live run if it has the same input, and else cancels and replaces it. Rejects with a
   * `PaperclipError`. Nobody has to await this, or any promise here.
   */
  readonly execute: (input: Input, options?: CallOptions) => Promise<ResultPayload<Data>>
  /** Executes the last request again, as a new run. */
  readonly retry: () => Promise<ResultPayload<Data>>
  readonly cancel: (reason?: string) => Promise<void>
  readonly answer: (value: unknown) => Promise<void>
  /** Cancels a live run, and goes back to `idle`. */
  readonly reset: () => void
}

/** What the hooks need beyond that. */
export interface RunnerCore extends Runner {
  /** As `execute`, but also joins a run from before the reload that has ended since. */
  readonly resume: (request: RunRequest) => Promise<ResultPayload>
}

const blobIds = new WeakMap<object, number>()

/** A replacer for `JSON.stringify` that sorts keys, and writes each blob as its id. */
const inOrder = (_: string, value: object): unknown =>
  blobIds.get(value) ??
  (isObject(value)
    ? Object.fromEntries(
        Object.keys(value)
          .sort()
          .map((key) => [key, value[key]]),
      )
    : value)

/** The same text for the same work and the same blobs. An input that is not JSON has none, and fails as it is sent. */
export function keyOf(request: RunRequest): string | undefined {
  const { agent_id, action, input = {}, context, conversation_id, follows } = request
  const parts = [agent_id, action, input, context ?? {}, { conversation_id, follows }]
  const blobs: FoundBlob[] = []
  if (findNonJson(parts, 1, blobs)) return undefined
  for (const { blob } of blobs) blobIds.set(blob, blobIds.get(blob) ?? Math.random())
  return JSON.stringify(parts, inOrder)
}

/** `settings` is asked at each use, so they may change. Does no I/O until it is used or watched. */
export function runnerCore(client: Client, settings: () => RunnerOptions): RunnerCore {
  const listeners = new Set<() => void>()
  let state: RunnerState = IDLE
  let run: Run | undefined
  /** Absent while `run` is one from before the reload. */
  let last: RunRequest | undefined
  /** Present while the same request would join the run. */
  let joinable: { key?: string; result: Promise<ResultPayload> } | undefined
  let unsubscribe = ignore
  let restored = false
  let stopped = false

  function show(next: RunnerState): void {
    if (next === state) return
    state = next
    for (const listener of [...listeners]) listener()
  }

  function remember(kept: Run | undefined): void {
    withStorage(settings().storage_key, (storage, name) =>
      kept ? storage.setItem(name, kept.id) : storage.removeItem(name),
    )
  }

  /** `unless` names a failure that is not shown, because the run was only a guess. */
  function follow(next: Run | undefined, unless?: string, instead?: () => void): void {
    unsubscribe()
    run = next
    remember(next)
    const update = (now: RunnerState) =>
      now.status === 'failed' && now.failure.code === unless && !now.events.length
        ? instead?.()
        : show(now)
    unsubscribe = next?.subscribe(update) ?? ignore
    update(next?.state ?? IDLE)
  }

  function restore(): void {
    if (restored) return
    restored = true
    const id = withStorage(settings().storage_key, (storage, name) => storage.getItem(name))
    if (id) follow(client.run(id), 'unknown_run', () => follow(undefined))
  }

  function execute(given: RunRequest, reuse: 'live' | 'ended' | 'none'): Promise<ResultPayload> {
    restore()
    const { cache_ms, storage_key, ...defaults } = settings()
    const request = { ...defaults, ...given, context: { ...defaults.context, ...given.context } }
    const key = keyOf(request)
    const live = run && !isEnding(run.state.status)
    const named = request.paperclip_id
    if (live && key && key === joinable?.key && (named ?? run!.id) === run!.id) {
      return joinable.result
    }

    const before = run
    const carried = !last && !stopped && (live || reuse === 'ended') ? run?.id : undefined
    const cached = reuse === 'none' || !key ? undefined : cachedRun(client, key, cache_ms)
    // The gateway joins an earlier run only for the same user and input, and else says `conflict`.
    const guess = named ? undefined : (carried ?? cached)
    const { agent_id, action, input, ...options } = request

    async function start(paperclip_id: string | undefined, unless?: string) {
      const mine = client.start(agent_id, action, input, { ...options, paperclip_id })
      if (before?.id !== mine.id) void before?.cancel('replaced')
      follow(mine, unless)
      try {
        const result = await mine.result
        if (key && cache_ms && result.status === 'success') cacheRun(client, key, mine.id)
        return result
      } catch (error) {
        const { code } = error as { code?: string }
        if (mine.state.events.length || run !== mine) throw error
        // A refused request left no run to pick up after a reload.
        if (code !== 'network_error') remember(undefined)
        if (!unless || code !== unless) throw error
        if (!stopped) return undefined
        follow(undefined)
        throw unsent()
      }
    }

    last = given
    stopped = false
    const first = start(named ?? guess, guess && 'conflict')
    const result = quiet(first.then(async (found) => found ?? (await start(undefined))!))
    joinable = { key, result }
    return result
  }

  async function retry(): Promise<ResultPayload> {
    restore()
    const asked = run
    if (!asked) throw refusal('invalid_request', 'There is nothing to retry. Call execute first.')
    const { agent_id, action, input, conversation_id } =
      last ?? (await client.snapshot(asked.id, { include_input: true }))
    if (run !== asked && !last) throw refusal('cancelled', 'The run was reset.')
    const request = last ?? { agent_id, action, input, ...(conversation_id && { conversation_id }) }
    return execute({ ...request, paperclip_id: undefined, signal: undefined }, 'none')
  }

  async function cancel(reason?: string): Promise<void> {
    joinable = undefined
    stopped = true
    await run?.cancel(reason)
  }

  async function answer(value: unknown): Promise<void> {
    if (!run) throw refusal('conflict', 'There is no run, so no question is open.')
    await run.answer(value)
  }

  return {
    get state() {
      return state
    },
    subscribe(listener) {
      const call = () => listener(state)
      listeners.add(call)
      restore()
      return () => void listeners.delete(call)
    },
    execute: (request, options) => execute({ ...request, ...options }, 'live'),
    resume: (request) => execute(request, 'ended'),
    retry: () => quiet(retry()),
    cancel: (reason) => quiet(cancel(reason)),
    answer: (value) => quiet(answer(value)),
    reset() {
      void quiet(cancel('reset'))
      last = undefined
      restored = true
      follow(undefined)
    },
  }
}
