import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import type { ServerResponse } from 'node:http'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { expect, it } from 'vitest'
import { WebSocket } from 'ws'
import { until } from '../chaos/service.js'
import { caller, envelope, newId } from '../support/caller.js'
import { tempFolder } from '../support/folder.js'
import { serve } from '../support/servers.js'
import { mosquitto, mqttCaller, startBroker } from '../transports/mqtt-rig.js'
import { localMicrosoft } from '../transports/teams-rig.js'
import * as samples from './edge-samples.js'
import { A2A_HEADERS, fuzz, get, MCP_HEADERS, post, timeout, type Target } from './fuzz.js'
import { fill } from './mutations.js'
import { watchedGateway, type WatchedGateway } from './watched-gateway.js'

const items = { type: 'array', items: { type: 'object', properties: { n: { type: 'integer' } } } }
const input = { type: 'object', properties: { text: { type: 'string' }, items } }
const contract = { agent_id: 'worker', version: '1', actions: { work: { input }, ask: {} } }

/** `work` gives back its input, and `ask` the answer to its question. */
function echoAgent(): Promise<string> {
  const waiting = new Map<string, ServerResponse>()
  const line = (type: string, payload: object) => `${JSON.stringify(envelope(type, payload))}\n`
  return serve(async (request, response) => {
    const { type, payload = {} } = (await json(request).catch(() => ({}))) as any
    const { paperclip_id } = payload
    const event = (event: string, payload?: object) =>
      line('event', { paperclip_id, event, payload })
    if (type === 'describe') return response.end(line('contract', contract))
    if (type !== 'request') {
      waiting.get(paperclip_id)?.end(event('completed', { data: payload.value }))
      waiting.delete(paperclip_id)
      return response.writeHead(204).end()
    }
    response.write(line('handshake', { paperclip_id, status: 'accepted' }) + event('started'))
    if (payload.action !== 'ask') return response.end(event('completed', { data: payload.input }))
    waiting.set(paperclip_id, response)
    const schema = { type: ['object', 'array'] }
    response.write(event('input_required', { question_id: 'q1', question: 'Which?', schema }))
  })
}

type Send = (bytes: Buffer, sample: string) => Promise<string>

/** Fills in a message, and afterwards waits for the gateway to finish the runs that it began. */
function sender(gateway: WatchedGateway, send: Send, values: object = {}): Target['send'] {
  return async (sample, text) => {
    const api = caller(gateway.url)
    const asks = (sample + text).includes('$ASKED')
    const ASKED = asks ? await api.start({ action: 'ask' }) : undefined
    if (ASKED) await api.reaches(ASKED, { status: 'input_required' })
    const CURSOR = text.includes('$CURSOR') && (await api.get('/runs?limit=1')).body.next_cursor
    const all = { NEW: randomUUID(), ASKED, CURSOR, ...values }
    const reply = await send(fill(text, all), fill(sample, all).toString())
    if (ASKED) await api.cancel(ASKED)
    await until('the runs to end', async () => {
      const live = [await api.list('status=queued'), await api.list('status=running')]
      return live.flat().length === 0
    })
    return reply
  }
}

/** A cancel or an answer has no reply, so a question that does have one follows each message. */
function lastWord() {
  const id = newId()
  return { id, text: JSON.stringify(envelope('watch', { paperclip_id: id })) }
}

async function overWebSocket(url: string, bytes: Buffer): Promise<string> {
  const ws = new WebSocket(`${url.replace('http', 'ws')}/api/paperclip/ws`, 'paperclip')
  await once(ws, 'open')
  const last = lastWord()
  let heard = ''
  await new Promise((resolve) => {
    ws.on('error', resolve).on('close', resolve)
    ws.on('message', (data: Buffer) => (data.includes(last.id) ? resolve(0) : (heard += data)))
    ws.send(bytes)
    ws.send(last.text)
  })
  ws.terminate()
  return heard
}

async function overMqtt(url: string, gateway: WatchedGateway): Promise<Send> {
  const { client, topic, received, send } = await mqttCaller(url)
  let subscribed = ''
  return async (bytes) => {
    // A gateway that has just started may not have subscribed yet.
    await until('a subscription', async () => {
      if (received.some(({ correlation }) => correlation === gateway.url)) subscribed = gateway.url
      if (subscribed !== gateway.url) await send(lastWord().text, { correlation: gateway.url })
      return subscribed === gateway.url
    })
    const correlation = randomUUID()
    const properties = { responseTopic: topic, correlationData: Buffer.from(correlation) }
    await client.publishAsync('paperclip/in', bytes, { qos: 1, properties })
    const last = lastWord()
    await send(last.text)
    const isLast = ({ payload }: any) => payload.metadata?.paperclip_id === last.id
    await until('a reply', () => received.some(isLast) || !gateway.isAlive())
    return JSON.stringify(received.splice(0).filter((one) => one.correlation === correlation))
  }
}

async function overFiles(folder: string, gateway: WatchedGateway, bytes: Buffer) {
  const name = `${randomUUID()}.json`
  const [draft, request, response] = ['.', 'in', 'out'].map((one) => join(folder, one, name))
  writeFileSync(draft!, bytes)
  renameSync(draft!, request!)
  try {
    await until('a response', () => existsSync(response!) || !gateway.isAlive())
    return readFileSync(response!, 'utf8')
  } finally {
    if (!gateway.isAlive()) rmSync(request!, { force: true })
    rmSync(response!, { force: true })
  }
}

/** The fields of the mutant, or the whole of it if it has none. */
function toQuery(bytes: Buffer): string {
  const fields = [...bytes.toString().matchAll(/"([^"]*)":"?([^",}]*)/g)]
  const query = new URLSearchParams(fields.map(([, name, value]) => [name!, value!]))
  return (query.size > 0 ? String(query) : encodeURIComponent(bytes.toString())).slice(0, 8000)
}

it('survives mutated, huge and deeply nested input on every edge', { timeout }, async () => {
  const folder = tempFolder()
  const microsoft = await localMicrosoft()
  const broker = mosquitto && (await startBroker())
  const gateway = await watchedGateway({
    agents: { worker: { type: 'http', url: await echoAgent() } },
    bridges: ['mcp', 'a2a', 'ag-ui'],
    files: { inbox: join(folder, 'in'), outbox: join(folder, 'out'), incomplete_ms: 1 },
    teams: microsoft.settings,
    ...(broker && { mqtt: { url: broker.url } }),
  })
  const by = (send: Send, values?: object) => sender(gateway, send, values)
  const posting = (path: string, headers?: object) =>
    by((bytes) => post(gateway.url + path, bytes, headers))
  const session = { 'mcp-session-id': `${randomUUID()}.forms` }
  const modern = {
    ...MCP_HEADERS,
    'mcp-protocol-version': '2026-07-28',
    'mcp-method': 'tools/call',
  }
  const ok = /^20[02] (?!.*("error":|"isError":true|RUN_ERROR))/s
  const noError = /^(?!.*"status":"error")/s
  const internal = /"code":-32603/
  const overSockets = { ...samples.envelopes, watch: samples.watch }

  const targets: Target[] = [
    { name: 'HTTP', samples: samples.envelopes, works: /^200 /, send: posting('/api/paperclip') },
    {
      name: 'HTTP queries',
      samples: samples.queries,
      works: ok,
      smallOnly: true,
      send: by((bytes, path) =>
        get(`${gateway.url}/api/paperclip/${path.replace('?', '')}?${toQuery(bytes)}`),
      ),
    },
    { name: 'flat', samples: samples.flat, works: ok, send: posting('/api/agent/execute') },
    {
      name: 'WebSocket',
      samples: overSockets,
      works: noError,
      send: by((bytes) => overWebSocket(gateway.url, bytes)),
    },
    {
      name: 'files',
      samples: samples.requests,
      works: /"status":"success"/,
      share: 0.2,
      send: by((bytes) => overFiles(folder, gateway, bytes)),
    },
    {
      name: 'Teams',
      samples: samples.teams,
      works: /^200$/,
      send: by(async (body) => String(await microsoft.deliver(gateway.url, { body })), {
        SERVICE: `${microsoft.settings.endpoints.login_url}/emea/`,
      }),
    },
    {
      name: 'MCP 2025',
      samples: samples.mcp,
      works: ok,
      internal,
      send: posting('/mcp', { ...MCP_HEADERS, ...session }),
    },
    {
      name: 'MCP 2026',
      samples: samples.modernMcp,
      works: ok,
      internal,
      send: by((bytes, action) =>
        post(`${gateway.url}/mcp`, bytes, { ...modern, 'mcp-name': `worker__${action}` }),
      ),
    },
    {
      name: 'A2A',
      samples: samples.a2a,
      works: /^200 .*"result":/s,
      internal,
      send: posting('/a2a/worker', A2A_HEADERS),
    },
    { name: 'AG-UI', samples: samples.agUi, works: ok, send: posting('/ag-ui/worker/work') },
  ]
  if (broker) {
    const send = by(await overMqtt(broker.url, gateway))
    targets.push({ name: 'MQTT', samples: overSockets, works: noError, send })
  }
  expect(await fuzz(gateway, targets)).toEqual([])
})
