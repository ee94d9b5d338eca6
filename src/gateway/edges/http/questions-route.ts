/** `GET /api/paperclip/questions`: a page of open questions, once or live. */
import { z } from 'zod'
import type { PageQuery } from '../../runs/service/open-questions.js'
import { API, sendJson, whenClosed, type Call, type Route } from './call.js'
import { acceptsStream, openFeed, type EventStream } from './event-stream.js'
import { filtersIn, paging, read } from './query.js'

const questionsQuery = z.strictObject(paging(50))

export const questionsRoute: Route = {
  method: 'GET',
  path: `${API}/questions`,
  async handle(call) {
    const { site, caller, request } = call
    const query = read(questionsQuery, filtersIn(call.query), 'query')
    if (request.method === 'GET' && acceptsStream(request)) return streamPages(call, query)
    sendJson(call, 200, await site.service.questions(caller, query))
  },
}

function streamPages(call: Call, query: PageQuery): Promise<void> {
  const watch = call.site.service.watchQuestions(call.caller, query)
  whenClosed(call.response, () => watch.close())
  // Opened by the first page, so that a bad cursor is a plain refusal.
  let stream: EventStream | undefined
  return watch.follow((page) =>
    (stream ??= openFeed(call)).send(
      `data: {"version":"1.2","type":"questions","payload":${page}}\n\n`,
    ),
  )
}
