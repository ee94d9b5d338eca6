/**
 * The gateway that a team would write for itself: Express, Ajv on the way in and out, and `fetch`
 * with a timeout. It stores and logs nothing.
 */
import { Ajv2020 } from 'ajv/dist/2020.js'
import express from 'express'
import type { Envelope } from 'paperclip-protocol'
import { headers, listen, resultOf, success, TIMEOUT_MS, toAttempt } from './proxy.js'

const agentUrl = process.argv[2]!
const ajv = new Ajv2020()
const objectOf = (properties: object) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
})
const text = objectOf({ text: { type: 'string' } })

const isRequest = ajv.compile<Envelope<'request', { action: string; input: unknown }>>(
  objectOf({
    version: { type: 'string' },
    type: { const: 'request' },
    payload: objectOf({ agent_id: { const: 'bench' }, action: { type: 'string' }, input: {} }),
  }),
)
const actions = new Map([
  [
    'echo',
    { isInput: ajv.compile({ ...text, additionalProperties: false }), isOutput: ajv.compile(text) },
  ],
])

const app = express().disable('etag').disable('x-powered-by')
app.post('/api/paperclip', express.json(), async (request, response) => {
  const body: unknown = request.body
  if (!isRequest(body)) return response.status(400).json(isRequest.errors)
  const action = actions.get(body.payload.action)
  if (!action) return response.sendStatus(404)
  if (!action.isInput(body.payload.input)) return response.status(400).json(action.isInput.errors)

  const signal = AbortSignal.timeout(TIMEOUT_MS)
  const reply = await fetch(agentUrl, { method: 'POST', headers, body: toAttempt(body), signal })
  const data = resultOf(await reply.text())
  if (!action.isOutput(data)) return response.status(502).json(action.isOutput.errors)
  return response.json(success(data))
})
listen(app)
