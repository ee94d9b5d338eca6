/** Decides where a new turn stands in its conversation, and has it stored there. */
import { refusal } from '../../../protocol/failures.js'
import { isObject } from '../../../protocol/json.js'
import { MAX_WAITING_TURNS } from '../../../protocol/limits.js'
import type { RequestMeta, UserMessage } from '../../../protocol/messages.js'
import type { Scheduler } from '../../scheduler/scheduler.js'
import type { Conversation, ConversationKey, TurnLink } from '../../stores/conversation-store.js'
import type { Created, NewRun } from '../../stores/store.js'
import { firstLive, type TurnStores } from '../conversations/turns.js'
import type { RunHeader, RunRequest } from '../run.js'
import { badPayload } from './bad-fields.js'

const TITLE_LENGTH = 80

type Placed = Pick<NewRun, 'header' | 'turn' | 'parked'>
type Stored = Exclude<Created, 'full'>

function titleOf([{ content }]: [UserMessage]): string {
  const pieces: unknown[] = Array.isArray(content) ? content : [{ text: content }]
  const texts = pieces.map((piece) => isObject(piece) && piece.text)
  const text = texts.find((one) => typeof one === 'string') ?? ''
  const start = text.trimStart().slice(0, 4 * TITLE_LENGTH)
  return [...start.replace(/\s+/g, ' ')].slice(0, TITLE_LENGTH).join('').trimEnd()
}

export class TurnAdmission {
  readonly #parts: TurnStores & { scheduler: Pick<Scheduler, 'nudge'> }
  /** The last submission to each conversation that has one under way. */
  readonly #latest = new Map<string, Promise<unknown>>()

  constructor(parts: TurnStores & { scheduler: Pick<Scheduler, 'nudge'> }) {
    this.#parts = parts
  }

  /**
   * Places the turn, and passes it to `store`. If another gateway added a turn meanwhile, `store`
   * gives `moved` and the turn is placed again. This gateway submits one turn of a conversation at a time.
   */
  submit(
    header: RunHeader,
    request: RunRequest,
    meta: RequestMeta,
    store: (placed: Placed) => Promise<Stored>,
  ): Promise<Stored> {
    const key = { user: header.user, conversation_id: meta.conversation_id! }
    const name = `${key.conversation_id} ${key.user}`
    const submit = async (): Promise<Stored> => {
      const placed = await this.#place(key, header, request, meta)
      const status = placed ? await store(placed) : 'exists'
      if (status === 'moved') return submit()
      // If this fails, the scheduler's next tick finds the run.
      if (status === 'deferred' && placed!.parked)
        this.#parts.scheduler.nudge(header).catch(() => {})
      return status
    }
    const submitted = this.#latest.get(name)?.then(submit, submit) ?? submit()
    this.#latest.set(name, submitted)
    return submitted.finally(
      () => this.#latest.get(name) === submitted && this.#latest.delete(name),
    )
  }

  /** Gives nothing if the same request, sent twice at once, has just been stored. */
  async #place(
    key: ConversationKey,
    header: RunHeader,
    { input }: RunRequest,
    { follows, on_busy = 'queue' }: RequestMeta,
  ): Promise<Placed | undefined> {
    const { runs, conversations } = this.#parts
    const { id, created_at } = header
    const known = await conversations.get(key)
    const busy = known && (await this.#isBusy(key))
    if (known && (await conversations.link(key, id))) {
      if (await runs.get(id)) return undefined
      const message = `${id} is already a turn of this conversation. Use a new paperclip_id.`
      throw refusal('conflict', message)
    }
    const before = await this.#turnBefore(key, known, follows)
    if (busy && on_busy === 'reject') {
      const message = `A turn of "${key.conversation_id}" is still live. Wait for it, or set on_busy to queue or interrupt.`
      throw refusal('conflict', message)
    }

    const n = (known?.turns ?? 0) + 1
    const branch_id = before?.n === n - 1 ? before.branch_id : id
    const place = { n, follows: before?.n ?? 0, depth: (before?.depth ?? 0) + 1, branch_id }
    const messages = input.messages as [UserMessage]
    const conversation = {
      ...(known ?? { ...key, created_at, title: titleOf(messages) }),
      updated_at: Math.max(created_at, known?.updated_at ?? 0),
      turns: n,
    }
    const interrupts = (busy && on_busy === 'interrupt') || undefined
    return {
      header: { ...header, turn: { conversation_id: key.conversation_id, ...place, interrupts } },
      turn: { conversation, turn: { id, created_at, ...place, messages } },
      parked: busy || undefined,
    }
  }

  async #isBusy(key: ConversationKey): Promise<boolean> {
    const { runs, conversations } = this.#parts
    const open = await conversations.open(key)
    if (open.length <= MAX_WAITING_TURNS) return (await firstLive(runs, open)) !== undefined
    const message = `${MAX_WAITING_TURNS} turns are waiting in this conversation. Let them end, or cancel some.`
    throw refusal('conflict', message)
  }

  async #turnBefore(
    key: ConversationKey,
    known: Conversation | undefined,
    follows: RequestMeta['follows'],
  ): Promise<TurnLink | undefined> {
    const { conversations } = this.#parts
    if (follows === null) return undefined
    if (follows === undefined)
      return known && (await conversations.links(key, known.turns - 1, 1))[0]
    const link = await conversations.link(key, follows)
    if (link) return link
    const message = `names ${follows}, which is no turn of the conversation "${key.conversation_id}". Name one of its turns, or null`
    throw badPayload('/meta/follows', message)
  }
}
