/** Tells agents how far their events are stored. The attempts of one process share each message. */
import { envelope } from '../../../protocol/messages.js'
import type { Backend } from '../../backends/backend.js'
import { retry } from '../../retry.js'

export interface Listening {
  readonly paperclip_id: string
  readonly connection_id: string
  readonly process_id?: string
  readonly open: boolean
}

type Waiting = Map<Listening, number>

/** Behind a load balancer, a message may need a few tries to find its process. */
export const QUICKLY = { minTimeout: 2, factor: 1.5 }

const waitingAt = new WeakMap<Backend, Map<string, Waiting>>()

/** One message to a process is under way at a time, and the acks that come meanwhile share the next. */
export function acknowledge(backend: Backend, connection: Listening, seq: number): void {
  const processes = waitingAt.get(backend) ?? new Map<string, Waiting>()
  waitingAt.set(backend, processes)
  const key = connection.process_id ?? connection.connection_id
  const known = processes.get(key)
  if (known) return void known.set(connection, seq)

  const waiting: Waiting = new Map([[connection, seq]])
  processes.set(key, waiting)
  const sendAll = async (): Promise<void> => {
    while (waiting.size > 0) {
      if (await sendOnce(backend, waiting)) continue
      const again = async (): Promise<void> => {
        if (!(await sendOnce(backend, waiting))) throw new Error('The agent did not take it.')
      }
      await retry(again, QUICKLY)
    }
    processes.delete(key)
  }
  // The other acks of the same commit come before the next tick.
  process.nextTick(() => void sendAll())
}

async function sendOnce(backend: Backend, waiting: Waiting): Promise<boolean> {
  for (const connection of waiting.keys()) if (!connection.open) waiting.delete(connection)
  const sent = [...waiting]
  if (sent.length === 0) return true
  const { paperclip_id, process_id } = sent[0]![0]
  const acks = sent.map(([{ connection_id }, seq]) => ({ connection_id, seq }))
  if (!(await backend.deliver(envelope('stored', { paperclip_id, process_id, acks })))) return false
  for (const [connection, seq] of sent)
    if (waiting.get(connection) === seq) waiting.delete(connection)
  return true
}
