import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { newPaperclipId } from '../../src/protocol/names.js'
import { inSeconds, jwt, sign } from '../auth/rig.js'
import { cluster, missing } from '../cluster/rig.js'
import { envelope, request } from '../support/caller.js'
import { tempFolder } from '../support/folder.js'
import { buildGateway, startPair } from '../support/gateway.js'
import { echo, echoOrHold } from '../support/raw-agent.js'
import { logged, mosquitto, mqttCaller, startBroker, startMqtt, subscribed } from './mqtt-rig.js'

const held = (fields?: object) => request({ input: { hold: true }, ...fields })
const seqs = (messages: any[]) => messages.flatMap(({ payload }) => payload.seq ?? [])
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1)
const withEvents = { work: { events: { note: {} } } }

describe.skipIf(!mosquitto)('MQTT', () => {
  it('sends a long journal in order, with the correlation data', async () => {
    const { caller } = await startMqtt(withEvents, (attempt) => {
      attempt.begin()
      for (const n of upTo(500)) attempt.emit('note', { n })
      attempt.complete()
    })
    await caller.send(request(), { correlation: 'one' })
    await caller.got('completed')
    expect(caller.received[0].type).toBe('handshake')
    expect(seqs(caller.received)).toEqual(upTo(502))
    expect(new Set(caller.received.map((one) => one.correlation))).toEqual(new Set(['one']))
  })

  it.each([
    ['a paperclip_id', request({ paperclip_id: newPaperclipId() }), undefined, 'completed', 1],
    ['correlation data', request(), 'c', 'completed', 1],
    ['correlation data, in 1.0', request({ input: {} }, '1.0'), 'c', 'response', 1],
    ['neither', request(), undefined, 'completed', 2],
  ])(
    'counts the runs of a request sent twice with %s',
    async (_, message, correlation, kind, runs) => {
      const { caller, agent } = await startMqtt()
      await Promise.all([1, 2].map(() => caller.send(message, { correlation })))
      await caller.got(kind, 2)
      expect(agent.attempts).toHaveLength(runs)
    },
  )

  it('keeps apart other users and other requests that use the same correlation data', async () => {
    const { caller, agent } = await startMqtt({ auth: { jwt } })
    const [ada, bob] = [await sign(), await sign({ sub: 'bob' })]
    await caller.send(request(), { correlation: 'c', token: ada })
    await caller.send(request(), { correlation: 'c', token: `Bearer ${bob}` })
    await caller.send(request({ input: { n: 2 } }), { correlation: 'c', token: ada })
    await caller.got('completed', 3)
    const users = agent.attempts.map(({ request }) => request.context.user_id)
    expect(users.sort()).toEqual(['ada', 'ada', 'bob'])
  })

  it('reads on while a 1.0 run is live', async () => {
    const { caller } = await startMqtt()
    await caller.send(request({ input: { hold: true } }, '1.0'))
    await caller.send(request())
    expect(await caller.got('completed')).toHaveLength(1)
  })

  it('refuses a caller with no token, and says when one expires', async () => {
    const { caller, agent } = await startMqtt({ auth: { jwt } })
    await caller.send(held())
    await caller.send(held(), { token: await sign({ exp: inSeconds(2) }) })
    const [none, expired] = await caller.got('response', 2)
    expect(none.payload.metadata.code).toBe('unauthorized')
    const attempt = await agent.attempt()
    const { paperclip_id } = attempt.request
    expect(expired.payload.metadata).toMatchObject({ code: 'unauthorized', paperclip_id })
    attempt.complete()
    await caller.send(envelope('watch', { paperclip_id, after: 1 }), { token: await sign() })
    expect(await caller.got('completed')).toHaveLength(1)
  })

  it('runs nothing that it cannot answer', async () => {
    const { caller, agent, gateway } = await startMqtt()
    const topics = [
      null,
      'a/+',
      'a/#',
      '$SYS/a',
      'paperclip/in',
      'paperclip/events/a/b',
      'a/'.repeat(300),
    ]
    for (const responseTopic of topics) await caller.send(request(), { responseTopic })
    await caller.send(request())
    await caller.got('completed')
    expect(agent.attempts).toHaveLength(1)
    expect(logged(gateway, 'was ignored')).toHaveLength(topics.length)
  })

  it('does not run a retained request', async () => {
    const { url } = await startBroker()
    const caller = await mqttCaller(url)
    await caller.send(request({ input: { old: true } }), { retain: true })
    const { agent, gateway } = await startPair(echo, { mqtt: { url } })
    await subscribed(gateway)
    await caller.send(request())
    await caller.got('completed')
    expect(agent.attempts.map(({ request }) => request.input)).toEqual([{}])
  })

  it('refuses a request over its limit', async () => {
    const { caller } = await startMqtt({ paperclip: { max_message_bytes: 2000 } })
    await caller.send(request({ input: { text: 'x'.repeat(2000) } }))
    expect((await caller.got('response'))[0].payload.metadata.code).toBe('too_large')
  })

  it.each([
    ['max_packet_size', '1.2'],
    ['max_packet_size', '1.0'],
  ])("says that a result is over the broker's %s, in %s", async (limit, version) => {
    const { caller, agent, gateway } = await startMqtt({ broker: [`${limit} 2000`] }, (attempt) =>
      attempt.begin().complete({ text: 'x'.repeat(3000) }),
    )
    await caller.send(request({ input: {} }, version))
    const [reply] = await caller.got('response')
    const { paperclip_id } = agent.attempts[0]!.request
    expect(reply).toMatchObject({
      version,
      payload: { metadata: { code: 'too_large', paperclip_id } },
    })
    expect(logged(gateway, 'no MQTT broker')).toEqual([])
  })

  // Mosquitto answers a message over this limit with a code that ends the connection.
  it('gives up on a reply that breaks the connection, and says so', async () => {
    const { caller, gateway } = await startMqtt(
      { broker: ['message_size_limit 2000'] },
      (attempt) => attempt.begin().complete({ text: 'x'.repeat(attempt.request.input.size) }),
    )
    await caller.send(request({ input: { size: 3000 } }))
    expect((await caller.got('response'))[0].payload.metadata.code).toBe('internal')
    const [{ cause }] = logged(gateway, 'was not published')
    expect(cause).toMatch(/connection broke|too large/i)
    await caller.send(request({ input: { size: 1 } }))
    expect(await caller.got('completed')).toHaveLength(1)
  })

  it('limits the replies that it owes, and still takes a cancel', async () => {
    const { caller } = await startMqtt({ paperclip: { max_live_runs: 1 } })
    const paperclip_id = newPaperclipId()
    for (let sent = 0; sent < 5; sent++) await caller.send(held({ paperclip_id }))
    expect((await caller.got('response'))[0].payload.metadata.code).toBe('overloaded')
    await caller.send(envelope('cancel', { paperclip_id }))
    expect(await caller.got('cancelled', 4)).toHaveLength(4)
  })

  it('starts without its broker, and goes on replying after the broker restarts', async () => {
    const broker = await startBroker()
    await broker.stop()
    const { agent, gateway } = await startPair(echoOrHold, { mqtt: { url: broker.url } })
    await broker.start()
    await subscribed(gateway)
    const before = await mqttCaller(broker.url)
    await before.send(held())
    await before.send(held())
    await before.got('started', 2)

    await broker.stop()
    const [during, later] = agent.attempts
    during!.complete({ ended: 'during' })
    await broker.start()
    await subscribed(gateway, 2)
    const after = await mqttCaller(broker.url, before.topic)
    later!.complete({ ended: 'later' })
    await after.send(envelope('watch', { paperclip_id: during!.request.paperclip_id, after: 1 }))
    const ended = async () =>
      (await after.got('completed')).map((one) => one.payload.payload.data.ended)
    await expect.poll(ended).toEqual(expect.arrayContaining(['during', 'later']))
    expect(agent.attempts).toHaveLength(2)
  })

  it('tells a caller that it is stopping', async () => {
    const { caller, gateway } = await startMqtt()
    await caller.send(held())
    await caller.got('started')
    await gateway.instance.close()
    const last = () => caller.received.at(-1).payload
    await expect.poll(() => last().metadata?.code ?? last().event).toMatch(/overloaded|failed/)
  })

  it('broadcasts the events of runs that came another way', async () => {
    const { broker, gateway, agent } = await startMqtt({ mqtt: { broadcast: true } })
    const listener = await mqttCaller(broker.url, 'paperclip/events/#')
    await gateway.call({})
    const [{ topic }] = await listener.got('completed')
    expect(topic).toBe(`paperclip/events/worker/${agent.attempts[0]!.request.paperclip_id}`)
    expect(seqs(listener.received)).toEqual([1, 2])
  })

  it('drops the broadcast that it cannot hold while the broker is away', async () => {
    const { broker, gateway } = await startMqtt(
      { ...withEvents, mqtt: { broadcast: true } },
      (attempt) => {
        attempt.begin()
        for (const n of upTo(40)) attempt.emit('note', { n, text: 'x'.repeat(512 * 1024) })
        attempt.complete()
      },
    )
    await broker.stop()
    expect((await gateway.call({})).status).toBe(200)
    await broker.start()
    await expect.poll(() => logged(gateway, 'caught up')).toMatchObject([{ dropped: 9 }])
  })

  it('says why the broker refuses it, without the password', async () => {
    const passwords = join(tempFolder(), 'passwords')
    writeFileSync(passwords, '')
    const { url } = await startBroker(`password_file ${passwords}`)
    const { gateway } = await startPair(echo, {
      mqtt: { url: url.replace('//', '//ada:hunter2@') },
    })
    await expect.poll(() => logged(gateway, 'no MQTT broker')[0]?.cause).toMatch(/Not authorized/)
    expect(JSON.stringify(gateway.logs)).not.toContain('hunter2')
  })

  it.skipIf(missing)('shares requests among gateways, and runs duplicates once', async () => {
    const { url } = await startBroker()
    const { node, agent } = await cluster(echo, { mqtt: { url } })
    const gateways = [await node(), await node()]
    for (const gateway of gateways) await subscribed(gateway)
    const caller = await mqttCaller(url)
    await Promise.all(upTo(4).map(() => caller.send(request(), { responseTopic: null })))
    const shares = () => gateways.map((one) => logged(one, 'was ignored').length)
    await expect.poll(shares).toEqual([2, 2])

    const twice = upTo(10).flatMap((n) => [n, n])
    await Promise.all(twice.map((n) => caller.send(request(), { correlation: `${n}` })))
    await caller.got('completed', 20)
    expect(agent.attempts).toHaveLength(10)

    await gateways[0]!.instance.close()
    await Promise.all([1, 2].map(() => caller.send(request())))
    expect(await caller.got('completed', 22)).toHaveLength(22)
  })
})

it.each([
  [{ url: 'http://ada:hunter2@127.0.0.1' }, /mqtt\.url/],
  [{ url: 'mqtt://ada:hunter2%@127.0.0.1' }, /percent-encode/],
  [{ url: 'mqtt://127.0.0.1', topic: 'a/#' }, /mqtt\.topic/],
  [{ url: 'mqtt://ada:hunter2@broker.invalid' }, /Configure auth/],
])('refuses the MQTT settings %j', async (mqtt, message) => {
  const error = await buildGateway({ mqtt }).catch((error) => error)
  expect(error.message).toMatch(message)
  expect(error.message).not.toContain('hunter2')
})
