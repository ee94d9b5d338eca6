/** The routes that read and delete conversations. */
import { z } from 'zod'
import { envelope } from '../../../protocol/messages.js'
import { API, sendJson, whenClosed, type Call, type Route } from './call.js'
import { acceptsStream, openFeed } from './event-stream.js'
import { filtersIn, paging, read } from './query.js'

const whose = z.strictObject({ user_id: z.string().optional() })
const listQuery = whose.extend(paging(50))
const turnsQuery = listQuery.extend({ through: z.string().optional() })

async function list(call: Call): Promise<void> {
  const { site, caller, request } = call
  const query = read(listQuery, filtersIn(call.query), 'query')
  if (request.method === 'GET' && acceptsStream(request)) return streamChanges(call, query)
  sendJson(call, 200, await site.service.conversations.list(caller, query))
}

/** Each message names a conversation to read again. A slow reader gets one with no id for all that it missed. */
function streamChanges(call: Call, query: z.output<typeof whose>): void {
  let [sending, missed] = [false, false]
  function tell(conversation_id?: string): void {
    missed = sending
    if (sending) return
    const message = JSON.stringify(envelope('conversation', { conversation_id }))
    const sent = stream.send(`data: ${message}\n\n`)
    sending = call.response.writableNeedDrain
    if (!sending) return
    void sent.then(() => {
      sending = false
      if (missed) tell()
    })
  }
  const listener = { changed: tell, trouble: () => tell() }
  const stream = openFeed(call)
  whenClosed(call.response, call.site.service.conversations.watch(call.caller, query, listener))
}

async function turns(call: Call): Promise<void> {
  const { site, caller, params } = call
  const query = read(turnsQuery, filtersIn(call.query), 'query')
  sendJson(call, 200, await site.service.conversations.turns(caller, params.id!, query))
}

async function erase({ site, caller, params, query, response }: Call): Promise<void> {
  await site.service.conversations.erase(caller, params.id!, read(whose, filtersIn(query), 'query'))
  response.writeHead(204).end()
}

export const conversationRoutes: Route[] = [
  { method: 'GET', path: `${API}/conversations`, handle: list },
  { method: 'GET', path: `${API}/conversations/:id`, handle: turns },
  { method: 'DELETE', path: `${API}/conversations/:id`, handle: erase },
]
