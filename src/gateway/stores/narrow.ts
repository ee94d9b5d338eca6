/** Gives the narrow interfaces over a store that still has the wide one. */
import { isSameRun } from '../runs/run.js'
import { messagesOfDebt, type Debt } from './format-1.js'
import type { Lease, OutboxMessage, Store } from './store.js'
import type { Debt as Stored, Lease as WideLease, Store as WideStore } from './wide-store.js'

export function narrow(wide: WideStore): Store {
  let take: (message: OutboxMessage) => void
  const removers = new Map<string, () => void>()
  const settle = (stored: Stored): Promise<boolean> => {
    const messages =
      'messages' in stored ? (stored.messages as OutboxMessage[]) : messagesOfDebt(stored as Debt)
    const removed = messages.map(({ key }) => new Promise<void>((done) => removers.set(key, done)))
    messages.forEach(take)
    return Promise.all(removed).then(() => true)
  }
  const toLease = (lease: WideLease): Lease =>
    Object.assign(lease, {
      commit: ((entries, state, messages = []) => {
        if (messages.length === 0) return lease.append(entries, state)
        const debt = { id: messages[0]!.key, messages } as unknown as Stored
        const stored = lease.append(entries, state, debt)
        stored
          .then(() => settle(debt))
          .then(
            () => lease.settled(debt),
            () => {},
          )
        return stored
      }) satisfies Lease['commit'],
    })
  return {
    runs: {
      get: (id) => wide.get(id),
      request: (run) => wide.request(run),
      read: (run, after) => wide.read(run, after),
      list: (filter) => wide.list(filter),
      cached: (key) => wide.cached(key),
      subscribe: (id, listener) => wide.subscribe(id, listener),
      cancelEarly: (...args) => wide.cancelEarly(...args),
      async answer(run, signal, value) {
        const sent = { ...signal, value }
        return JSON.stringify(await wide.answer(run, sent)) === JSON.stringify(sent)
      },
      async answerValue(key, seq) {
        const run = await wide.get(key.id)
        const answer = run && isSameRun(run.header, key) ? run.signals.answer : undefined
        return answer?.seq === seq ? { value: (answer as { value?: unknown }).value } : undefined
      },
      callBack: (...args) => wide.callBack(...args),
      erase: (runs) => wide.erase(runs),
      sweep: (time) => wide.sweep(time),
    },
    queue: {
      work: (hand) =>
        wide.work({ take: (lease) => hand(toLease(lease)), settle, isReplying: () => true }),
      pause: () => wide.pause(),
      setLimits: (limits) => wide.setLimits(limits),
      create: (run) => wide.create(run),
      cancel: (run, signal) => wide.cancel(run, signal),
      load: () => wide.load(),
    },
    outbox: {
      work: async (taker) => void (take = taker),
      remove({ key }) {
        removers.get(key)?.()
        removers.delete(key)
      },
      release() {},
    },
    values: {
      get: (key) => wide.getValue(key),
      set: (...args) => wide.setValue(...args),
      delete: async () => {},
      keys: async () => [],
    },
    get healthy() {
      return wide.healthy
    },
    close: () => wide.close(),
  }
}
