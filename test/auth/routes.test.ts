import { UnsecuredJWT } from 'jose'
import { describe, expect, it } from 'vitest'
import { routesOf } from '../../src/gateway/edges/http/handler.js'
import { caller, envelope, newId, request } from '../support/caller.js'
import { buildGateway } from '../support/gateway.js'
import { echoOrHold, rawAgent } from '../support/raw-agent.js'
import { serve } from '../support/servers.js'
import { readStream } from '../support/sse.js'
import { answer, asAgent, bearer, held, inSeconds, jwt, login, sign } from './rig.js'

const API = '/api/paperclip'

/** A status, or `blind`: 200, with nothing of the run in it. */
type Outcome = number | 'blind'

/** One use of a route, aimed at a run of ada's that has a question open. */
interface Probe {
  query?: string
  body?: (id: string) => object
  /** What ada and an admin get. */
  owner: Outcome
  admin?: Outcome
  /** What another user gets. */
  other: Outcome
  /** What the agent of another of ada's runs gets, with its scope token. */
  agent: Outcome
  /** What a missing or bad token gets, if not 401. */
  stranger?: Outcome
}

const HELD = { hold: true, messages: [{ role: 'user', content: 'Hello' }] }
const hidden = { other: 404, agent: 404 }
const open = { owner: 200, other: 'blind', agent: 'blind', stranger: 'blind' } as const
const rejoin = (id: string) => request({ paperclip_id: id, input: HELD })
const flatRequest = {
  version: 'v1.3.0',
  requestId: 'req_12345678',
  action: 'work',
  payload: {},
  stream: true,
}

const PROBES: Record<string, Probe[]> = {
  [`POST ${API}`]: [
    { body: () => request(), owner: 202, other: 202, agent: 403 },
    { body: rejoin, owner: 202, admin: 409, other: 409, agent: 409 },
    { body: (id) => envelope('cancel', { paperclip_id: id }), owner: 200, ...hidden },
    { body: answer, owner: 200, ...hidden },
  ],
  [`GET ${API}/runs`]: [
    { owner: 200, other: 'blind', agent: 'blind' },
    { query: 'user_id=ada', owner: 200, other: 'blind', agent: 'blind' },
  ],
  [`GET ${API}/runs/:id`]: [{ query: 'include=input', owner: 200, ...hidden }],
  [`GET ${API}/runs/:id/events`]: [{ owner: 200, ...hidden }],
  [`GET ${API}/runs/:id/steps`]: [{ owner: 403, admin: 200, ...hidden }],
  // A live run cannot be rerun. rerun.test.ts tries failed ones.
  [`POST ${API}/runs/:id/rerun`]: [{ owner: 409, ...hidden }],
  [`GET ${API}/questions`]: [{ owner: 200, other: 'blind', agent: 'blind' }],
  [`GET ${API}/conversations`]: [
    { query: 'user_id=ada', owner: 200, other: 'blind', agent: 'blind' },
  ],
  [`GET ${API}/conversations/:id`]: [
    { owner: 200, admin: 404, ...hidden },
    { query: 'user_id=ada', owner: 200, ...hidden },
  ],
  [`DELETE ${API}/conversations/:id`]: [{ query: 'user_id=ada', owner: 204, ...hidden }],
  [`GET ${API}/usage`]: [{ query: 'by=model', owner: 200, other: 'blind', agent: 'blind' }],
  [`GET ${API}/schedules`]: [{ owner: 403, admin: 200, other: 403, agent: 403 }],
  [`POST ${API}/schedules/:name/runs`]: [{ owner: 403, admin: 202, other: 403, agent: 403 }],
  [`GET ${API}/events`]: [
    { query: 'run=:id:0', owner: 200, ...hidden },
    { query: 'agent_id=worker', owner: 200, other: 'blind', agent: 'blind' },
  ],
  // An agent's upload is its run's. The file that the others aim at is one that no run names.
  [`POST ${API}/files`]: [{ body: () => ({}), owner: 201, other: 201, agent: 201 }],
  [`GET ${API}/files/:id`]: [{ owner: 200, ...hidden }],
  [`DELETE ${API}/files/:id`]: [{ owner: 204, ...hidden }],
  [`GET ${API}/webhooks`]: [{ owner: 403, admin: 200, other: 403, agent: 403 }],
  [`GET ${API}/agents`]: [{ owner: 200, other: 'blind', agent: 'blind' }],
  [`DELETE ${API}/runs/:id`]: [{ owner: 204, ...hidden }],
  [`DELETE ${API}/runs`]: [{ query: 'user_id=ada', owner: 204, other: 403, agent: 403 }],
  [`GET ${API}/console/overview`]: [{ owner: 200, other: 'blind', agent: 'blind' }],
  [`GET ${API}/console/activity`]: [{ owner: 403, admin: 200, other: 403, agent: 403 }],
  [`GET ${API}/console/attempts/:id`]: [{ owner: 200, ...hidden }],
  // A run that is still on its first attempt has no traceback. test/console tries real ones.
  [`GET ${API}/console/tracebacks/:id`]: [{ owner: 'blind', other: 'blind', agent: 'blind' }],
  // A requestId names a run of the caller's own. test/gateway/flat.test.ts tries another user's.
  'POST /api/agent/execute': [{ body: () => flatRequest, owner: 202, other: 202, agent: 403 }],
  'GET /api/agent/stream': [{ query: 'requestId=bad', owner: 400, other: 400, agent: 400 }],
  'GET /console': [open],
  'GET /docs': [open],
  'GET /openapi.json': [{ owner: 200, other: 'blind', agent: 'blind' }],
  'GET /healthz': [open],
  'GET /readyz': [open],
  'GET /metrics': [{ owner: 403, admin: 200, other: 403, agent: 403 }],
}

const CODES: Record<number, string> = {
  400: 'invalid_request',
  401: 'unauthorized',
  403: 'forbidden',
  404: 'unknown_run',
  409: 'conflict',
}

const strangers = {
  'no token': {},
  'an expired token': await login({ exp: inSeconds(-1) }),
  'a wrongly signed token': bearer(await sign({}, 'another-secret')),
  'alg: none': bearer(new UnsecuredJWT({ sub: 'ada', exp: inSeconds(3600) }).encode()),
}
const ada = await login()
const bob = await login({ sub: 'bob' })
const admin = await login({ sub: 'root', scope: 'paperclip:admin' })

async function startScene(mounted: boolean) {
  const agent = await rawAgent(echoOrHold)
  const { instance } = await buildGateway({
    auth: { jwt },
    agents: { worker: agent.config },
    schedules: { leap: { cron: '0 0 29 2 *', agent_id: 'worker', action: 'work' } },
  })
  const url = await (mounted ? serve(instance.middleware()) : instance.listen({ port: 0 }))
  await instance.ready()
  const pair = { agent, gateway: caller(url) }
  const status = async (id: string) => (await pair.gateway.get(`/runs/${id}`, ada)).body.status

  async function askingRun() {
    // Its conversation and its model have the run's id, so that a leak of either shows.
    const id = newId()
    const run = await held(pair, ada, {
      paperclip_id: id,
      input: HELD,
      meta: { conversation_id: id },
    })
    run.attempt.emit('paperclip_usage', { input_tokens: 1, output_tokens: 1, model: id })
    run.attempt.emit('input_required', { question_id: 'q', question: 'Go on?' })
    await expect.poll(() => status(run.id)).toBe('input_required')
    return run
  }
  async function upload(): Promise<string> {
    const reply = await fetch(`${url}${API}/files`, { method: 'POST', headers: ada, body: 'text' })
    return ((await reply.json()) as { file_id: string }).file_id
  }
  return {
    ...pair,
    url,
    status,
    askingRun,
    upload,
    outsider: asAgent((await held(pair, ada)).attempt),
  }
}

const keyOf = ({ method, path }: { method: string; path: string }) => `${method} ${path}`

it('has a row for every route, and no other', () => {
  expect(Object.keys(PROBES).sort()).toEqual(routesOf(false).map(keyOf).sort())
})

describe.each([false, true])('mounted: %s', (mounted) => {
  const rows = routesOf(mounted).flatMap((route) => {
    const probes = PROBES[keyOf(route)] ?? PROBES[keyOf(route).replace(API, '')]
    return (probes ?? [undefined]).map((probe, at) => [keyOf(route), at, route, probe] as const)
  })

  it.each(rows)('%s, use %i', async (_key, _at, { method, path }, probe) => {
    if (!probe) expect.fail('Give this route a row in PROBES.')
    const { url, gateway, status, askingRun, upload, outsider } = await startScene(mounted)
    let run = await askingRun()

    const attempt = async (who: string, headers: object, expected: Outcome) => {
      const id = path.includes('/files/') ? await upload() : run.id
      const response = await fetch(
        `${url}${`${path}?${probe.query ?? ''}`.replace(':id', id).replace(':name', 'leap')}`,
        {
          method,
          headers: { 'content-type': 'application/json', prefer: 'respond-async', ...headers },
          body: probe.body && JSON.stringify(probe.body(run.id)),
        },
      )
      expect(response.status, who).toBe(expected === 'blind' ? 200 : expected)
      if (response.status === 401) expect(response.headers.get('www-authenticate')).toBe('Bearer')
      if (response.headers.get('content-type')?.includes('event-stream'))
        return readStream(response)
      const text = await response.text()
      if (expected === 'blind') expect(text, who).not.toContain(run.id)
      if (response.ok) return undefined
      const { error, payload } = JSON.parse(text)
      const code = path.startsWith('/api/agent/') ? error.type : payload.metadata.code
      expect(code).toBe(CODES[response.status])
      return undefined
    }

    for (const [who, headers] of Object.entries(strangers)) {
      await attempt(who, headers, probe.stranger ?? 401)
    }
    await attempt('a page of another site', { ...admin, origin: 'https://other.example' }, 403)
    const feeds = [
      await attempt('another user', bob, probe.other),
      await attempt('a scope token', outsider, probe.agent),
    ]
    expect(await status(run.id)).toBe('input_required')

    const seen = [await attempt('the owner', ada, probe.owner)]
    const first = run.id
    run = await askingRun()
    seen.push(await attempt('an admin', admin, probe.admin ?? probe.owner))
    for (const id of [first, run.id])
      await gateway.post(envelope('cancel', { paperclip_id: id }), ada)
    for (const stream of seen) await stream?.until('cancelled')
    for (const feed of feeds) expect(feed?.events ?? []).toEqual([])
  })
})
