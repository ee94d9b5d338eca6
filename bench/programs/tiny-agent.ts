/** An agent that echoes, in one write and with no SDK, so that its cost hides no side's own. */
import type { Envelope } from 'paperclip-protocol'
import { contract } from '../contract.js'
import { listen, onBody } from './proxy.js'

const line = (type: string, payload: object) =>
  `${JSON.stringify({ version: '1.2', type, payload })}\n`

listen((request, response) =>
  onBody(request, (text) => {
    const { type, payload } = JSON.parse(text) as Envelope
    if (type === 'describe') return response.end(line('contract', contract))
    const { paperclip_id, input: data } = payload
    return response.end(
      line('handshake', { paperclip_id, status: 'accepted' }) +
        line('event', { paperclip_id, event: 'started' }) +
        line('event', { paperclip_id, event: 'completed', payload: { data } }),
    )
  }),
)
