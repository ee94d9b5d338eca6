import { spawn, type ChildProcess } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { connectAsync } from 'mqtt'
import { expect, onTestFinished } from 'vitest'
import { tempFolder } from '../support/folder.js'
import { startPair, type Setup } from '../support/gateway.js'
import { findProgram } from '../support/programs.js'
import { echoOrHold, type Script } from '../support/raw-agent.js'
import { reservePort } from '../support/servers.js'

export const mosquitto = findProgram('mosquitto')

/** A real Mosquitto on loopback, which keeps nothing across a restart. */
export async function startBroker(...settings: string[]) {
  const { port, release } = await reservePort()
  const file = join(tempFolder(), 'mosquitto.conf')
  const usual = [`listener ${port} 127.0.0.1`, `user ${userInfo().username}`, 'log_dest stderr']
  const open = settings.some((line) => line.startsWith('password_file'))
    ? []
    : ['allow_anonymous true']
  writeFileSync(file, [...usual, 'set_tcp_nodelay true', ...open, ...settings, ''].join('\n'))
  let child: ChildProcess
  let exited: Promise<unknown>

  async function start() {
    child = spawn(mosquitto!, ['-c', file])
    exited = once(child, 'exit')
    const lines: string[] = []
    await new Promise<void>((resolve, reject) => {
      createInterface({ input: child.stderr! }).on('line', (line) => {
        lines.push(line)
        if (line.endsWith(' running')) resolve()
      })
      exited.then(() => reject(new Error(`Mosquitto did not start: ${lines.join('\n')}`)), reject)
    })
  }
  async function stop() {
    child.kill('SIGKILL')
    await exited
  }

  await release()
  await start()
  onTestFinished(stop)
  return { url: `mqtt://127.0.0.1:${port}`, start, stop }
}

/** A client that collects what arrives on a topic, by default a response topic of its own. */
export async function mqttCaller(url: string, topic = `replies/${randomUUID()}`) {
  const client = await connectAsync(url, { protocolVersion: 5, reconnectPeriod: 0 })
  client.on('error', () => {})
  onTestFinished(() => void client.end(true))
  const received: any[] = []
  client.on('message', (topic, bytes, { properties }) => {
    const correlation = properties?.correlationData?.toString()
    received.push({ ...JSON.parse(bytes.toString()), topic, correlation })
  })
  await client.subscribeAsync(topic, { qos: 1 })

  return {
    client,
    topic,
    received,
    send(message: unknown, { correlation, token, retain, ...properties }: any = {}) {
      const text = typeof message === 'string' ? message : JSON.stringify(message)
      return client.publishAsync('paperclip/in', text, {
        qos: 1,
        retain,
        properties: {
          ...(properties.responseTopic !== null && { responseTopic: topic, ...properties }),
          ...(correlation && { correlationData: Buffer.from(correlation) }),
          ...(token && { userProperties: { authorization: token } }),
        },
      })
    },
    /** Waits for `count` messages of a type, or events of a name. */
    async got(kind: string, count = 1) {
      const all = () => received.filter(({ type, payload }) => kind === (payload.event ?? type))
      await expect.poll(() => all().length).toBeGreaterThanOrEqual(count)
      return all()
    },
  }
}

export const logged = ({ logs }: { logs: any[] }, text: string) =>
  logs.filter(({ msg }) => msg.includes(text))

export const subscribed = (gateway: { logs: any[] }, times = 1) =>
  expect.poll(() => logged(gateway, 'subscribed to MQTT').length).toBe(times)

/** A broker, the usual pair, and a caller. `broker` is lines of mosquitto.conf. */
export async function startMqtt(setup: Setup = {}, script: Script = echoOrHold) {
  const { broker: lines = [], mqtt, ...rest } = setup
  const broker = await startBroker(...lines)
  const pair = await startPair(script, { ...rest, mqtt: { url: broker.url, ...mqtt } })
  await subscribed(pair.gateway)
  return { ...pair, broker, caller: await mqttCaller(broker.url) }
}
