import { json, text } from 'node:stream/consumers'
import { exportJWK, generateKeyPair, SignJWT } from 'jose'
import { expect } from 'vitest'
import { inSeconds } from '../auth/rig.js'
import { serve } from '../support/servers.js'

export const APP = '11111111-1111-4111-8111-111111111111'
export const TENANT = '22222222-2222-4222-8222-222222222222'
export const SENDER = '33333333-3333-4333-8333-333333333333'
export const CHANNEL = '19:general@thread.tacv2'
export const THREAD = `${CHANNEL};messageid=1700`

const keys = await generateKeyPair('RS256')

/** Microsoft's side, on loopback: its keys, its login, and the connector that takes replies. */
export async function localMicrosoft() {
  const accessToken = await new SignJWT({})
    .setProtectedHeader({ alg: 'RS256' })
    .sign(keys.privateKey)
  const url = await serve(async (request, response) => {
    const send = (status: number, body: object, headers = {}) =>
      void response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(body))
    if (request.url === '/keys') {
      return send(200, { keys: [{ ...(await exportJWK(keys.publicKey)), kid: 'k', use: 'sig' }] })
    }
    if (request.url === `/${TENANT}/oauth2/v2.0/token`) {
      const form = new URLSearchParams(await text(request))
      if (form.get('client_secret') !== 'bot secret') return send(401, { error: 'invalid_client' })
      return send(200, { access_token: accessToken, expires_in: 3600 })
    }
    if (request.headers.authorization !== `Bearer ${accessToken}`) return send(401, {})
    const activity = (await json(request)) as object
    const status = microsoft.statuses.shift() ?? microsoft.status
    microsoft.tries.push(performance.now())
    if (status === 201)
      microsoft.posts.push({ path: decodeURIComponent(request.url!), ...activity })
    send(status, { id: '1' }, status === 429 ? { 'retry-after': '1' } : {})
  })
  const serviceUrl = `${url}/emea/`

  const microsoft = {
    settings: {
      app_id: APP,
      tenant_id: TENANT,
      client_secret: 'bot secret',
      agent_id: 'worker',
      action: 'work',
      endpoints: { login_url: url, keys_url: `${url}/keys`, issuer: url },
    },
    /** What the connector answers: first these, then `status`. */
    statuses: [] as number[],
    status: 201,
    tries: [] as number[],
    posts: [] as any[],
    async post(index = 0) {
      await expect.poll(() => microsoft.posts.length).toBeGreaterThan(index)
      return microsoft.posts[index]
    },
    /** Delivers a channel message that mentions the bot, and gives the webhook's status. */
    async deliver(
      to: string,
      { activity, body, claims, headers, key = keys.privateKey }: any = {},
    ) {
      const usual = { iss: url, aud: APP, serviceurl: serviceUrl, exp: inSeconds(600) }
      const token = await new SignJWT({ ...usual, ...claims })
        .setProtectedHeader({ alg: 'RS256', kid: 'k' })
        .sign(key)
      const response = await fetch(`${to}/api/teams-webhook`, {
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          authorization: `Bearer ${token}`,
          ...headers,
        },
        body:
          body ??
          JSON.stringify({
            type: 'message',
            id: '1701',
            channelId: 'msteams',
            serviceUrl,
            text: '<at>Paperclip</at>&nbsp;ask <at>Grace</at> about it\n',
            from: { id: '29:sender', aadObjectId: SENDER },
            recipient: { id: '28:bot' },
            conversation: { id: THREAD, tenantId: TENANT },
            channelData: { channel: { id: CHANNEL } },
            entities: [
              { type: 'mention', text: '<at>Paperclip</at>', mentioned: { id: '28:bot' } },
              { type: 'mention', text: '<at>Grace</at>', mentioned: { id: '29:grace' } },
              { type: 'clientInfo', locale: 'en-GB' },
            ],
            ...activity,
          }),
      })
      await response.arrayBuffer()
      return response.status
    },
  }
  return microsoft
}
