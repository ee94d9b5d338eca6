import { expect, it } from 'vitest'
import { startGateway, startPair } from '../support/gateway.js'
import { downAgent, type Script } from '../support/raw-agent.js'

const once = { retry: { max_attempts: 1 } }

it('fills in a bare failure, and logs it under its traceback_id', async () => {
  const { gateway } = await startPair((attempt) => attempt.begin().fail({ error: 'No such file' }))
  const run = await gateway.run()
  const failure = {
    code: 'agent_error',
    error: 'No such file',
    retryable: false,
    retry_strategy: { type: 'none' },
    traceback_id: run.metadata.traceback_id,
  }
  expect(failure.traceback_id).toMatch(/^tb-\d+-\w+$/)
  expect(run).toMatchObject({ status: 502, metadata: { ...failure, paperclip_id: run.id } })
  expect(run.events.at(-1).payload).toEqual(failure)
  expect(gateway.logs).toContainEqual(
    expect.objectContaining({ paperclip_id: run.id, traceback_id: failure.traceback_id }),
  )
})

const fails = (code: string) => (attempt) => attempt.begin().fail({ code })
const rejects = (code: string) => (attempt) => attempt.reject({ code, error: 'No' })
const answers = (status: number) => (attempt) =>
  attempt.response.writeHead(status).end('Traceback: /srv/secret.py')

it.each<[string, Script, number, string]>([
  ['fails with its own code', fails('out_of_credit'), 502, 'out_of_credit'],
  ['fails as unauthorized', fails('unauthorized'), 502, 'agent_error'],
  ['fails as invalid_payload', fails('invalid_payload'), 400, 'invalid_payload'],
  ['rejects without a reason', (attempt) => attempt.reject(), 502, 'rejected'],
  ['rejects the action', rejects('tool_unavailable'), 404, 'tool_unavailable'],
  ['rejects the input', rejects('invalid_payload'), 400, 'invalid_payload'],
  ['rejects the token', rejects('unauthorized'), 502, 'rejected'],
  ['rejects the version', rejects('unsupported_version'), 502, 'rejected'],
  ['answers 401', answers(401), 502, 'rejected'],
  ['answers 404', answers(404), 502, 'rejected'],
  ['answers 302', answers(302), 502, 'interrupted'],
  ['answers 500', answers(500), 502, 'interrupted'],
  ['hangs up at once', (attempt) => attempt.response.destroy(), 502, 'interrupted'],
  ['stops without an ending', (attempt) => attempt.begin().end(), 502, 'interrupted'],
])('an agent that %s', async (_, script, status, code) => {
  const { gateway } = await startPair(script, { worker: once })
  const run = await gateway.run()
  expect(run).toMatchObject({ status, code })
  expect(run.text + JSON.stringify(run.events)).not.toMatch(/secret\.py|127\.0\.0\.1/)
})

it("keeps an unreachable agent's address for the log", async () => {
  const { config } = await downAgent()
  const gateway = await startGateway({ agents: { worker: { ...config, ...once } } })
  const run = await gateway.run()
  expect(run).toMatchObject({ status: 502, code: 'agent_unreachable' })
  expect(run.text).not.toContain('127.0.0.1')
  const logged = gateway.logs.filter((line) => line.traceback_id === run.metadata.traceback_id)
  expect(JSON.stringify(logged)).toContain('ECONNREFUSED')
})

it.each([
  ['E_QUOTA', { code: 'quota', error: 'Try tomorrow', retryable: true }],
  ['E_INPUT', { code: 'invalid_payload', error: 'It broke' }],
  ['TOOL_NOT_FOUND', { code: 'TOOL_NOT_FOUND' }],
  ['constructor', { code: 'constructor' }],
])('error_map turns %s into %j', async (code, expected) => {
  const error_map = {
    E_QUOTA: { code: 'quota', message: 'Try tomorrow', retryable: true },
    E_INPUT: { code: 'invalid_payload' },
  }
  const { gateway } = await startPair(fails(code), { worker: { error_map } })
  expect((await gateway.call()).metadata).toMatchObject(expected)
})
