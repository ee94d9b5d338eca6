import { connect } from 'node:net'
import { text } from 'node:stream/consumers'
import { describe, expect, it, onTestFinished } from 'vitest'
import { isOverloaded, nextStrain, type Sample } from '../../src/gateway/scheduler/overload.js'
import { envelope, request } from '../support/caller.js'
import { startPair } from '../support/gateway.js'
import { echoOrHold } from '../support/raw-agent.js'

/** Samples that last `seconds` in all, each of them `lagMs` late. `share` of the time is CPU. */
function samples(seconds: number, lagMs: number, { share = 1, idle = 0, refused = false } = {}) {
  const elapsedMs = 100 + lagMs
  const sample = { elapsedMs, cpuMs: elapsedMs * share, idleMs: elapsedMs * idle, refused }
  return Array<Sample>(Math.ceil((seconds * 1000) / elapsedMs)).fill(sample)
}

const idle = (seconds: number) => samples(seconds, 1, { share: 0, idle: 1 })
const repeat = (times: number, ...parts: Sample[][]) => Array(times).fill(parts).flat(2)

function verdicts(...parts: Sample[][]) {
  let strain = 0
  return parts.flat().map((sample) => isOverloaded((strain = nextStrain(strain, sample))))
}

describe('the rule for overload', () => {
  it.each<[string, Sample[]]>([
    ['one long stall of its own', samples(60, 60_000)],
    ["a laptop's sleep", samples(3600, 3_600_000, { share: 0 })],
    ['a starved machine', samples(600, 300, { share: 0.1 })],
    ['a burst of three seconds', samples(3, 400)],
    ['a burst whose garbage other threads collect', samples(3, 400, { share: 4 })],
    ['bursts with a rest between them', repeat(50, samples(2, 400), idle(0.5))],
    ['a stall in every second of full load', repeat(100, samples(0.3, 200), samples(0.7, 5))],
    ['full load with short turns', samples(600, 20)],
  ])('does not fire on %s', (_, history) => {
    expect(verdicts(history)).not.toContain(true)
  })

  it.each<[string, Sample[]]>([
    ['steady lag', samples(4.2, 100)],
    ['turns of seconds', samples(8, 1_900)],
    ['lag on half a core', samples(8.5, 300, { share: 0.5 })],
    ['lag with a few quick turns in it', repeat(6, samples(1, 400), samples(0.1, 0))],
  ])('fires on %s', (_, history) => {
    expect(verdicts(history).at(-1)).toBe(true)
  })

  it('holds for as long as refusals keep the lag down', () => {
    const rationing = samples(60, 10, { refused: true })
    expect(verdicts(samples(5, 400), rationing).slice(-rationing.length)).not.toContain(false)
  })

  it.each<[string, Sample[]]>([
    ['0.3 s of rest', idle(0.3)],
    ['1.1 s of keeping up', samples(1.1, 5)],
  ])('ends after %s, however long it has lasted', (_, relief) => {
    expect(verdicts(samples(3600, 400), relief).at(-1)).toBe(false)
  })
})

/** Posts the messages in one write, so that one turn of the gateway's event loop reads them all. */
async function postAtOnce(url: string, messages: { body: object; token?: string }[]) {
  const posts = messages.map(({ body, token }, at) => {
    const json = JSON.stringify(body)
    return [
      'POST /api/paperclip HTTP/1.1',
      'host: 127.0.0.1',
      'content-type: application/json',
      'prefer: respond-async',
      ...(token ? [`authorization: Bearer ${token}`] : []),
      ...(at === messages.length - 1 ? ['connection: close'] : []),
      `content-length: ${json.length}`,
      '',
      json,
    ].join('\r\n')
  })
  const socket = connect(Number(new URL(url).port), '127.0.0.1')
  socket.write(posts.join(''))
  const replies = (await text(socket)).split('HTTP/1.1 ').slice(1)
  return { replies, statuses: replies.map((reply) => parseInt(reply)) }
}

/** Fills each turn of this process's event loop with 250 ms of work, until it is told to stop. */
function hog() {
  let turn = setImmediate(function work() {
    const until = process.cpuUsage().user + 250_000
    while (process.cpuUsage().user < until) JSON.stringify(Array(10_000).fill(0.5))
    turn = setImmediate(work)
  })
  const stop = () => clearImmediate(turn)
  onTestFinished(stop)
  return stop
}

it('sheds only new top-level runs, and only while the gateway lags', async () => {
  const { gateway, agent } = await startPair(echoOrHold, { worker: { may_call: ['worker'] } })
  const held = { input: { hold: true } }
  const parent = await gateway.start(held)
  const token = (await agent.attempt()).request.context.scope_token
  const doomed = await gateway.start(held)
  const burst = Array(130).fill({ body: request() })
  const logged = (words: string) =>
    expect
      .poll(() => gateway.logs.some(({ msg }) => msg.includes(words)), { timeout: 100_000 })
      .toBe(true)

  const stop = hog()
  await logged('falling behind')
  const { replies, statuses } = await postAtOnce(gateway.url, [
    ...burst,
    { body: request({ ...held, paperclip_id: parent }) },
    { body: request(), token },
    { body: envelope('cancel', { paperclip_id: doomed }) },
  ])
  stop()
  expect(statuses).toEqual([...Array(100).fill(202), ...Array(30).fill(503), 202, 202, 200])
  expect(replies[100]).toMatch(/retry-after: 1.*"code":"overloaded"/s)
  expect(await gateway.list('limit=1000')).toHaveLength(2 + 100 + 1)

  await logged('caught up')
  expect((await postAtOnce(gateway.url, burst)).statuses).toEqual(Array(130).fill(202))
}, 180_000)
