import { fromRun, isLive } from '../client/conversations/turns.js'
import type { FeedReader, TurnFilter } from '../client/transport.js'
import { refusal } from '../protocol/failures.js'
import type { ConversationSummary, Turn, TurnPage, UserMessage } from '../protocol/messages.js'
import { overWire, type Journal } from './scripted-journal.js'

const TITLE_LENGTH = 80

interface Entry {
  journal: Journal
  before: Entry | undefined
  /** Its run has been deleted. */
  blank?: boolean
}

const idOf = ({ journal }: Entry) => journal.request.paperclip_id

function branchTo(last: Entry | undefined): Entry[] {
  const branch: Entry[] = []
  for (let entry = last; entry; entry = entry.before) branch.push(entry)
  return branch.reverse()
}

function toTurn(entry: Entry, all: Entry[]): Turn {
  const { request, summary, events } = entry.journal
  const sent = {
    paperclip_id: idOf(entry),
    status: entry.journal.snapshot().status,
    last_seq: 0,
    messages: entry.blank ? [] : (request.input!.messages as UserMessage[]),
    parts: [],
    alternatives: all.filter(({ before }) => before === entry.before).map(idOf),
  }
  if (entry.blank) return sent
  const { question, ...turn } = fromRun(sent, summary, events.length)
  return turn
}

/** A turn as a script's history has it: what the user said, and the text of the reply. */
function messagesOf({ messages, parts }: Turn): object[] {
  const content = parts.map((part) => (part.type === 'text' ? part.text : '')).join('')
  return content ? [...messages, { role: 'assistant', content }] : messages
}

/** The conversations of a scripted client, in memory. */
export class ScriptedConversations {
  /** The one with the latest turn is last. */
  readonly #all = new Map<string, Entry[]>()
  readonly #readers = new Set<FeedReader<{ conversation_id: string }>>()

  /** Resolves to the turn's messages, history and all, once the turns before it have ended. */
  add(journal: Journal): Promise<object[]> {
    const { conversation_id: id = '', follows, on_busy } = journal.request.meta!
    const { messages } = journal.request.input ?? {}
    const isUsers = (message: { role?: unknown } | null) => message?.role === 'user'
    if (!Array.isArray(messages) || !messages.length || !messages.every(isUsers)) {
      throw refusal(
        'invalid_payload',
        'input/messages must list new messages with the role "user".',
      )
    }
    const entries = this.#all.get(id) ?? []
    const before =
      follows === undefined ? entries.at(-1) : entries.find((entry) => idOf(entry) === follows)
    if (follows && !before) {
      throw refusal('invalid_request', `follows names ${follows}, which is no turn of "${id}".`)
    }
    const live = entries.filter((entry) => isLive(toTurn(entry, []))).map((one) => one.journal)
    if (live.length && on_busy === 'reject') {
      throw refusal('conflict', `A turn of "${id}" is still live.`)
    }
    if (on_busy === 'interrupt') for (const one of live) one.cancel()

    const entry = { journal, before }
    this.#all.delete(id)
    this.#all.set(id, [...entries, entry])
    this.#tell(id)
    return Promise.all(live.map(({ ended }) => ended)).then(() =>
      branchTo(entry).flatMap((one) => messagesOf(toTurn(one, []))),
    )
  }

  watch(reader: FeedReader<{ conversation_id: string }>): void {
    this.#readers.add(reader)
    reader.signal.addEventListener('abort', () => this.#readers.delete(reader))
    reader.opened?.()
  }

  list(): ConversationSummary[] {
    return [...this.#all].reverse().map(([conversation_id, entries]) => {
      const content = toTurn(entries[0]!, []).messages[0]?.content
      const text = Array.isArray(content) ? content.find((part) => part.text)?.text : content
      const title = typeof text === 'string' ? text.slice(0, TITLE_LENGTH) : ''
      return { conversation_id, title, updated_at: entries.at(-1)!.journal.snapshot().created_at }
    })
  }

  page(conversation_id: string, { limit = 50, cursor, through }: TurnFilter): TurnPage {
    const all = this.#find(conversation_id)
    const passes = (entry: Entry) =>
      !through || branchTo(entry).some((one) => idOf(one) === through)
    const last = cursor ? all.find((entry) => idOf(entry) === cursor) : all.findLast(passes)
    if (!last) throw refusal('unknown_run', `That is no turn of "${conversation_id}".`)
    const shown = branchTo(last).slice(-limit)
    const { before } = shown[0]!
    const turns = shown.map((entry) => toTurn(entry, all))
    return overWire({ conversation_id, turns, next_cursor: before ? idOf(before) : null })
  }

  /** Empties the turn of a run that is being deleted, if it is one. */
  blank(journal: Journal): void {
    const id = journal.request.meta?.conversation_id ?? ''
    const entry = this.#all.get(id)?.find((one) => one.journal === journal)
    if (!entry) return
    entry.blank = true
    this.#tell(id)
  }

  /** Cancels its turns, and gives their ids. */
  erase(id: string): string[] {
    const entries = this.#find(id)
    for (const { journal } of entries) journal.cancel()
    this.#all.delete(id)
    this.#tell(id)
    return entries.map(idOf)
  }

  #find(id: string): Entry[] {
    const entries = this.#all.get(id)
    if (!entries) throw refusal('unknown_run', `There is no conversation "${id}".`)
    return entries
  }

  #tell(conversation_id: string): void {
    for (const reader of this.#readers) reader.receive({ conversation_id })
  }
}
