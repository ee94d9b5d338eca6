import { randomUUID } from 'node:crypto'
import type { z } from 'zod'
import { failure } from '../../protocol/failures.js'
import { check } from '../../protocol/issues.js'
import { describeDetails } from '../../protocol/json.js'
import type { JsonObject } from '../../protocol/messages.js'
import type { Attempt } from '../attempt.js'
import { invalid, type Receipt } from '../receipt.js'
import { park, steps, stored } from '../request.js'

const DELIVERED: Receipt = { type: 'delivered' }
/** Behind a load balancer, this makes the gateway try again. */
const ELSEWHERE: Receipt = {
  type: 'refused',
  failure: failure('unknown_run', 'This process does not hold that attempt.'),
}

/** Takes the messages for durable attempts, which name a `connection_id` and carry no token. */
export class DurableConnections {
  readonly process_id = randomUUID()
  readonly #attempts = new Map<string, Attempt>()
  readonly #ids = new Map<Attempt, string>()

  /** Replaces the attempt's earlier connection. */
  add(attempt: Attempt, connection_id: string): void {
    this.remove(attempt)
    this.#attempts.set(connection_id, attempt)
    this.#ids.set(attempt, connection_id)
  }

  remove(attempt: Attempt): void {
    const connection_id = this.#ids.get(attempt)
    if (connection_id !== undefined) this.#attempts.delete(connection_id)
    this.#ids.delete(attempt)
  }

  receive(type: 'steps' | 'stored' | 'park', payload: JsonObject): Receipt {
    if (type === 'stored') {
      return read(stored, payload, ({ process_id = this.process_id, acks }) => {
        if (process_id !== this.process_id) return ELSEWHERE
        for (const { connection_id, seq } of acks) {
          this.#attempts.get(connection_id)?.pass!.acknowledge(seq)
        }
        return DELIVERED
      })
    }
    return read(park, payload, ({ connection_id }) => {
      const attempt = this.#attempts.get(connection_id)
      if (!attempt) return ELSEWHERE
      if (type === 'steps') {
        return read(steps, payload, ({ after, records }) =>
          attempt.load(after, records) ? DELIVERED : invalid('Send the pages of steps in order.'),
        )
      }
      attempt.windDown()
      return DELIVERED
    })
  }
}

function read<Value>(
  schema: z.ZodType<Value>,
  payload: JsonObject,
  then: (value: Value) => Receipt,
): Receipt {
  const checked = check(schema, payload)
  if (checked.details) return invalid(`${describeDetails('payload', checked.details)}.`)
  return then(checked.value)
}
