import { clientOver } from '../client/client-over.js'
import type { Client } from '../client/client.js'
import type { FeedReader, QuestionFilter, StartPayload, Transport } from '../client/transport.js'
import { refusal } from '../protocol/failures.js'
import { canonicalJson, own } from '../protocol/json.js'
import type { JsonObject, QuestionPage, RequestPayload, RunEvent } from '../protocol/messages.js'
import { MemoryFiles } from './memory-files.js'
import { ScriptedConversations } from './scripted-conversations.js'
import { Journal, overWire, type ScriptedAction } from './scripted-journal.js'
import { isWithin, usageOf } from './scripted-usage.js'

/** Outcomes by agent, then by action. */
export type Script = Record<string, Record<string, ScriptedAction>>

export interface ScriptedClient extends Client {
  /** Every request so far, as a gateway would have received it. */
  readonly calls: readonly RequestPayload[]
}

/** The real client, with a script in place of the gateway and its agents. */
export function scriptedClient(script: Script): ScriptedClient {
  const calls: StartPayload[] = []
  const journals = new Map<string, Journal>()

  const files = new MemoryFiles()
  const conversations = new ScriptedConversations()
  const listeners = new Set<(agentId: string, event: RunEvent) => void>()

  function announce(agentId: string, event: RunEvent): void {
    for (const listener of listeners) listener(agentId, event)
  }

  function listen(reader: FeedReader<never>, listener: typeof announce): void {
    listeners.add(listener)
    reader.signal.addEventListener('abort', () => listeners.delete(listener))
    reader.opened?.()
  }

  function questions(filter: QuestionFilter): QuestionPage {
    const open = [...journals.values()].flatMap((journal) => journal.question() ?? [])
    open.sort((a, b) => a.asked_at.localeCompare(b.asked_at))
    const [questions, next_cursor] = pageOf(open, filter)
    return { questions, next_cursor }
  }

  function find(id: string): Journal {
    const journal = journals.get(id)
    if (!journal) throw refusal('unknown_run', `There is no run ${id}.`)
    return journal
  }

  const transport: Transport = {
    status: { connected: true, subscribe: () => () => {} },
    async start(sent, watcher) {
      const request = overWire(sent)
      const { agent_id, action, paperclip_id } = request
      calls.push(request)
      const scripted = own(own(script, agent_id), action)
      if (!scripted) {
        throw refusal('tool_unavailable', `The script has no "${action}" for "${agent_id}".`)
      }
      const earlier = journals.get(paperclip_id)
      if (earlier && identity(earlier.request) !== identity(request)) {
        throw refusal('conflict', `${paperclip_id} is already the id of a different call.`)
      }
      const journal = earlier ?? new Journal(request, files, (event) => announce(agent_id, event))
      const isTurn = !earlier && request.meta?.conversation_id !== undefined
      const history = isTurn && conversations.add(journal)
      journals.set(paperclip_id, journal)
      // As on a wire, nothing arrives in the moment of the call.
      await Promise.resolve()
      journal.watch(watcher)
      if (history) void history.then((messages) => journal.play(scripted, { messages }))
      else if (!earlier) void journal.play(scripted)
    },
    watch: (watcher) => find(watcher.paperclip_id).watch(watcher),
    feed: async ({ agent_id }, reader) =>
      listen(reader, (from, event) => (agent_id ?? from) === from && reader.receive(event)),
    async watchQuestions(filter, reader) {
      let last: string | undefined
      const update = () => {
        const page = questions(filter)
        const before = last
        last = JSON.stringify(page)
        if (last !== before) reader.receive(page)
      }
      listen(reader, update)
      await Promise.resolve()
      if (!reader.signal.aborted) update()
    },
    questions: async (filter) => questions(filter),
    async cancel({ paperclip_id, reason }) {
      find(paperclip_id).cancel(reason)
      return find(paperclip_id).snapshot()
    },
    async answer(payload) {
      const { paperclip_id, question_id, value } = overWire(payload)
      find(paperclip_id).answer(question_id, value)
      return find(paperclip_id).snapshot()
    },
    async snapshot(id, includeInput) {
      const journal = find(id)
      return { ...journal.snapshot(), ...(includeInput && { input: journal.request.input }) }
    },
    async runs({ limit, cursor, since, until, id_prefix = '', ...wanted }) {
      const fits = (run: { paperclip_id: string; created_at: string }) =>
        run.paperclip_id.startsWith(id_prefix) &&
        isWithin(run.created_at, { since, until }) &&
        Object.entries(wanted).every(
          ([key, value]) => value === undefined || (run as JsonObject)[key] === value,
        )
      const all = [...journals.values()].reverse().map((journal) => journal.snapshot())
      const fitting = all.filter(fits).map(({ response, ...run }) => run)
      const [runs, next_cursor] = pageOf(fitting, { limit, cursor })
      return { runs, next_cursor }
    },
    agents: async () =>
      Object.entries(script).map(([agent_id, actions]) => ({
        agent_id,
        version: '0.0.0',
        actions: Object.fromEntries(Object.keys(actions).map((action) => [action, {}])),
      })),
    async delete(id) {
      find(id).cancel()
      conversations.blank(find(id))
      journals.delete(id)
    },
    async deleteUser(user_id) {
      if (!user_id) throw refusal('invalid_request', 'Say whose runs to delete.')
      // Every scripted run is this user's.
      if (user_id !== 'local') return
      for (const { conversation_id } of conversations.list()) conversations.erase(conversation_id)
      for (const journal of journals.values()) journal.cancel()
      journals.clear()
    },
    watchConversations: async (reader) => conversations.watch(reader),
    async conversations(filter) {
      const [page, next_cursor] = pageOf(conversations.list(), filter)
      return { conversations: page, next_cursor }
    },
    turns: async (id, filter) => conversations.page(id, filter),
    async deleteConversation(id) {
      for (const paperclip_id of conversations.erase(id)) journals.delete(paperclip_id)
    },
    files: async () => files.forCaller,
    usage: async (query) => usageOf([...journals.values()], query),
  }
  return { ...clientOver(transport), calls }
}

function pageOf<Item>(all: Item[], { limit, cursor }: QuestionFilter): [Item[], string | null] {
  const from = Number(cursor ?? 0)
  const to = from + (limit ?? all.length)
  return [all.slice(from, to), to < all.length ? String(to) : null]
}

const identity = ({ agent_id, action, input }: RequestPayload) =>
  canonicalJson([agent_id, action, input])
