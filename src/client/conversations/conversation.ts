/**
 * One branch of a conversation, kept live. Pages say which turns it has, and each live turn's run
 * says the rest. A turn sent from here is shown at once, and a page later confirms its place.
 */
import type { Contract } from '../../protocol/contract.js'
import { messageOf, refusal, type PaperclipError } from '../../protocol/failures.js'
import { MAX_PAGE_ITEMS } from '../../protocol/limits.js'
import { newPaperclipId } from '../../protocol/names.js'
import type { ResultPayload, Turn, TurnPage } from '../../protocol/messages.js'
import type { Client } from '../client.js'
import { ignore, quiet } from '../quiet.js'
import { readingOf, type Run } from '../run.js'
import type { TurnFilter } from '../transport.js'
import { oneAtATime } from './changes.js'
import { fromPage, fromRun, inputOf, isLive } from './turns.js'
import type {
  Conversation,
  ConversationOptions,
  ConversationState,
  ConversationTurn,
  SendOptions,
} from './types.js'

/** A new turn, and the one before it, by which it is joined to those that are shown. */
const LAST_TURNS = 2

export const LOADING: ConversationState = { turns: [], status: 'idle', loading: true, more: false }

const lastId = (turns: readonly Turn[]) => turns.at(-1)?.paperclip_id

/** Undefined for a click's event, which `regenerate` gets as a button's handler. */
const idOf = (turn?: string | Turn) => (typeof turn === 'string' ? turn : turn?.paperclip_id)

const unknownTurn = () =>
  refusal('invalid_request', "There is no such turn here. Give a turn's paperclip_id.")

/** `settings` is asked at each use, so they may change, all but `id`. */
export function createConversation(
  client: Client,
  agent: Contract | string,
  action: string,
  settings: () => ConversationOptions,
): Conversation {
  const id = settings().id ?? newPaperclipId().slice(3)
  const listeners = new Set<() => void>()
  /** For each live turn, the way to stop following its run. */
  const followed = new Map<string, () => void>()
  /** Sent from here, and on no page yet. Another tab's turn may have come in front of them. */
  const unconfirmed = new Set<string | undefined>()
  let turns: ConversationTurn[] = []
  let state: ConversationState | undefined = LOADING
  /** Leads to earlier turns. Undefined until the first page has come. */
  let cursor: string | null | undefined
  /** Set while an older branch is shown. */
  let through: string | undefined
  let refused: string | undefined
  let trouble: string | undefined
  /** Resolves once all that was sent is stored or refused. */
  let sending: Promise<void> | undefined
  /** Rises with each send and switch, which outdate a page that is on its way. */
  let version = 0
  /** Whether the gateway has said that this conversation changed, since the last read began. */
  let told = false
  /** Whether turns before the last ones may have changed. */
  let stale = true
  /** What the last send gave. An edit or a regenerate keeps its fields other than `messages`. */
  let lastInput: ReturnType<typeof inputOf> | undefined
  let stops: (() => void)[] = []

  const pageSize = () => settings().limit ?? 50
  const indexOf = (paperclip_id?: string) =>
    turns.findLastIndex((turn) => turn.paperclip_id === paperclip_id)

  function changed(): void {
    state = undefined
    // A task each, so that a listener which throws silences no other.
    for (const listener of listeners) queueMicrotask(listener)
  }

  function report(error: unknown): void {
    stale = true
    trouble = messageOf(error)
    changed()
  }

  function unfollow(paperclip_id: string): void {
    followed.get(paperclip_id)?.()
    followed.delete(paperclip_id)
  }

  function follow(run: Run): void {
    const update = () => {
      const { last_seq, broken } = readingOf(run)
      const at = indexOf(run.id)
      const turn = turns[at]
      if (broken || !turn || !isLive(turn)) {
        unfollow(run.id)
        // The next page follows it again, if it is still there.
        if (broken && turn && broken.code !== 'unknown_run') report(broken)
        return
      }
      // The journal is read from its start, so it shows only once it has caught up with the page.
      if (!last_seq || last_seq < turn.last_seq) return
      if (!isLive((turns[at] = fromRun(turn, run.state, last_seq)))) unfollow(run.id)
      changed()
    }
    followed.set(run.id, run.subscribe(update))
    update()
  }

  function show(next: ConversationTurn[]): void {
    turns = next
    const live = turns.filter(isLive).map((turn) => turn.paperclip_id)
    for (const one of followed.keys()) if (!live.includes(one)) unfollow(one)
    for (const one of live) if (listeners.size && !followed.has(one)) follow(client.run(one))
    changed()
  }

  const read = (filter: TurnFilter): Promise<Omit<TurnPage, 'conversation_id'>> =>
    client.turns(id, filter).catch((error: PaperclipError) => {
      if (error.code !== 'unknown_run') throw error
      return { turns: [], next_cursor: null }
    })

  /** Reads the last turns, or if they do not explain a change, all that are shown. */
  async function catchUp(whole: boolean, expectsNews?: boolean): Promise<void> {
    const began = version
    await sending
    const limit = whole ? Math.min(Math.max(pageSize(), turns.length), MAX_PAGE_ITEMS) : LAST_TURNS
    const page = await read({ limit, through })
    const newest = through && (await read({ limit: 1 }))
    if (began !== version) return catchUp(whole, expectsNews)
    const [first, last] = [page.turns[0]?.paperclip_id, lastId(page.turns)]
    if (newest && (!last || last === lastId(newest.turns))) {
      through = undefined
      if (!last) return catchUp(true)
    }

    const at = unconfirmed.has(first) ? -1 : indexOf(first)
    const hasNews = unconfirmed.size || last !== lastId(turns)
    if (!whole && page.next_cursor && (at < 0 || (expectsNews && !hasNews))) return catchUp(true)
    if (at < 0) cursor = page.next_cursor
    unconfirmed.clear()
    trouble = undefined
    const merged = page.turns.map((turn) => fromPage(turn, turns[indexOf(turn.paperclip_id)]))
    show([...turns.slice(0, Math.max(at, 0)), ...merged])
  }

  const refresh = oneAtATime(() => {
    const reading = catchUp(stale, told)
    stale = told = false
    reading.catch(report)
    return reading
  })

  async function loadEarlier(): Promise<void> {
    const from = cursor
    if (!from) return from === null ? undefined : refresh()
    const page = await client.turns(id, { limit: pageSize(), cursor: from })
    if (cursor !== from) return
    cursor = page.next_cursor
    show([...page.turns.map((turn) => fromPage(turn)), ...turns])
  }

  /** Puts a new turn at the end, or in the place of the one `at` and all after it. */
  async function add(
    said: unknown,
    options?: SendOptions,
    at = turns.length,
  ): Promise<ResultPayload> {
    const { input: always, context, ...defaults } = settings()
    const cut = turns.slice(at)
    const [replaced] = cut
    lastInput = { ...(replaced && lastInput), ...inputOf(said) }
    const input = { ...always, ...lastInput }
    const branch = through
    const call = {
      ...(replaced && { on_busy: 'interrupt' as const }),
      ...defaults,
      ...options,
      context: { ...context, ...options?.context },
      conversation_id: id,
      // Left out, the gateway puts the turn last, so two tabs that send at once make no fork.
      follows: replaced || branch ? (turns[at - 1]?.paperclip_id ?? null) : undefined,
      '~after': sending,
    }
    const run = client.start(agent as string, action, input, call)
    const alternatives = [...(replaced?.alternatives ?? []), run.id]
    const { messages } = input
    version++
    through = refused = undefined
    unconfirmed.add(run.id)
    turns.splice(at, Infinity, {
      paperclip_id: run.id,
      status: 'queued',
      last_seq: 0,
      messages,
      parts: [],
      alternatives,
    })
    follow(run)
    show(turns)

    const stored = Promise.all([sending, readingOf(run).starting]).then(() => {
      const { broken, last_seq } = readingOf(run)
      const place = indexOf(run.id)
      if (!broken || last_seq || place < 0) return
      turns.splice(place, 1, ...cut)
      through = branch
      refused = broken.message
      trouble = undefined
      show(turns)
    })
    await (sending = stored)
    // With a subscriber, the stream of changes announces the new turn, and that causes the refresh.
    if (!listeners.size) await refresh().catch(ignore)
    return run.result
  }

  async function replace(paperclip_id: string | undefined, said: unknown, options?: SendOptions) {
    const find = () => indexOf(paperclip_id ?? lastId(turns))
    // The new turn follows the one before, so that must be known too.
    while (find() < 1 && cursor !== null) await loadEarlier()
    const at = find()
    if (at < 0) throw unknownTurn()
    return add(said ?? turns[at]!.messages, options, at)
  }

  async function switchBranch(paperclip_id: string): Promise<void> {
    if (!turns.some((turn) => turn.alternatives.includes(paperclip_id))) throw unknownTurn()
    version++
    through = paperclip_id
    stale = true
    await refresh()
  }

  /** The last goes first, or it would begin as the one before it ends. */
  async function stop(): Promise<void> {
    for (const turn of turns.filter(isLive).reverse()) await client.run(turn.paperclip_id).cancel()
  }

  async function answer(value: unknown): Promise<void> {
    const turn = turns.find(({ question }) => question)
    if (!turn) throw refusal('conflict', 'No question is open.')
    await client.answer(turn.paperclip_id, turn.question!.question_id, value)
  }

  function watch(): void {
    stale = true
    const onChange = (named?: string) => {
      told ||= named === id
      if ((named ?? id) === id) void refresh().catch(ignore)
    }
    stops = [
      client.watchConversations(onChange, report),
      client.connection.subscribe(() => (stale = true)),
    ]
  }

  const conversation = {
    id,
    get state(): ConversationState {
      if (state) return state
      const { status = 'idle', question } = turns.find(isLive) ?? {}
      const loading = cursor === undefined && !trouble
      const error = refused ?? trouble
      return (state = {
        turns: [...turns],
        status,
        question,
        loading,
        more: !!cursor,
        error,
      } as ConversationState)
    },
    subscribe(listener) {
      const call = () => listeners.has(call) && listener(conversation.state)
      if (listeners.add(call).size === 1) watch()
      return () => {
        if (!listeners.delete(call) || listeners.size) return
        for (const stopOne of stops) stopOne()
        for (const one of followed.keys()) unfollow(one)
      }
    },
    send: (said, options) => quiet(add(said, options)),
    edit: (turn, said, options) => quiet(replace(idOf(turn) ?? '', said, options)),
    regenerate: (turn, options) => quiet(replace(idOf(turn), undefined, options)),
    stop: () => quiet(stop()),
    answer: (value) => quiet(answer(value)),
    loadEarlier: () => quiet(loadEarlier()),
    switchBranch: (paperclip_id) => quiet(switchBranch(paperclip_id)),
  } as Conversation
  for (const key of ['turns', 'status', 'question', 'loading', 'more', 'error'] as const) {
    Object.defineProperty(conversation, key, { get: () => conversation.state[key] })
  }
  return conversation
}
