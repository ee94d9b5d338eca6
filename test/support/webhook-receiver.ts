import type { IncomingMessage, ServerResponse } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { Webhook } from 'standardwebhooks'
import { expect } from 'vitest'
import { serve } from './servers.js'

export const HOOK_SECRET = `whsec_${Buffer.from('thirty-two bytes, for tests only').toString('base64')}`

export interface Try {
  id: string
  url: string
  headers: IncomingMessage['headers']
  /** As the official library gives it, once it has checked the signature. */
  body: any
  response: ServerResponse
}

/** Answers with `status`, or leaves the request open while that is `hold`. A bad signature gets 401. */
export async function webhookReceiver(status: number | 'hold' = 204, secret = HOOK_SECRET) {
  const url = await serve(async (request, response) => {
    const { headers, url = '' } = request
    let body
    try {
      body = new Webhook(secret).verify(await buffer(request), headers as Record<string, string>)
    } catch {
      return void response.writeHead(401).end()
    }
    const one = { id: String(headers['webhook-id']), url, headers, body, response }
    receiver.tries.push(one)
    if (receiver.status === 'hold') return
    if (receiver.status < 300) receiver.taken.push(one)
    response.writeHead(receiver.status, receiver.headers).end()
  })

  const receiver = {
    /** Its entry under `webhooks`. */
    config: { url, secret },
    status,
    headers: {} as Record<string, string>,
    tries: [] as Try[],
    taken: [] as Try[],
    /** Waits until that many have come. */
    async has(count: number, which: 'taken' | 'tries' = 'taken') {
      await expect.poll(() => receiver[which].length).toBeGreaterThanOrEqual(count)
      return receiver[which]
    },
  }
  return receiver
}
