import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { Webhook } from 'standardwebhooks'
import { dice } from '../plan.js'
import type { Delivery } from './check.js'

/** Of first tries, the share that is refused, and the share that is taken with no reply. */
const MISHAP = 0.03

/** An unreliable receiver of webhooks, which notes every try. */
export async function chaosReceiver(seed: number) {
  const secret = `whsec_${randomBytes(32).toString('base64')}`
  const [verifier, { random }] = [new Webhook(secret), dice(seed)]
  const [deliveries, seen] = [[] as Delivery[], new Set<string>()]
  let down = false

  function isSigned(body: string, headers: any): boolean {
    try {
      return Boolean(verifier.verify(body, headers))
    } catch {
      return false
    }
  }

  const server = createServer(async (request, response) => {
    // Its gateway may be killed as it writes.
    const body = await text(request).catch(() => undefined)
    if (body === undefined) return
    const webhook_id = String(request.headers['webhook-id'])
    const luck = seen.has(webhook_id) ? 1 : random()
    seen.add(webhook_id)
    const taken = !down && luck >= MISHAP
    const signed = isSigned(body, request.headers)
    deliveries.push({ webhook_id, taken, signed, ...JSON.parse(body) })
    if (taken && luck < 2 * MISHAP) response.destroy()
    else response.writeHead(taken ? 204 : 503).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')

  return {
    config: { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, secret },
    deliveries,
    /** A fault that lasts up to 3 s. */
    async outage(pick: number) {
      down = true
      await sleep(pick * 3_000)
      down = false
    },
    close: () => server.close().closeAllConnections(),
  }
}
