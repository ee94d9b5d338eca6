import { failure, messageOf } from '../protocol/failures.js'
import type { Failure } from '../protocol/messages.js'
import { parseJson } from '../protocol/parse-json.js'
import type { Connection } from './connection.js'
import type { Agent } from './create-agent.js'
import { tooLarge } from './settings.js'
import { addressIn, StdinLines } from './stdin-lines.js'
import { until } from './until.js'

/** How long handlers have to clean up once the gateway has gone. */
const EXIT_GRACE_MS = 500
/** How long the running steps of durable runs have to finish. */
const STEP_GRACE_MS = 30_000

/**
 * Serves an agent to the gateway that started this process. From here on `console.log` and
 * `process.stdout.write` go to stderr. When stdin closes, runs abort and the process exits. Durable
 * runs first finish their running steps and park, then and on SIGTERM.
 */
export function serveStdio(agent: Agent): void {
  const dispatcher = agent['~dispatcher']
  const { settings } = dispatcher
  const write = takeStdout()
  const isDurable = Object.values(agent.contract.actions).some(({ durable }) => durable)
  let closing = false
  const connection: Connection = {
    shared: true,
    get closing() {
      return closing
    },
    buffers: true,
    // A full pipe delays a write, so the handler waits for it, and for the other handshakes.
    open: (text, sent) => write(text, () => setImmediate(sent)),
    write,
    end: write,
  }

  function receive(messages: unknown[]): void {
    let ignored: Failure | undefined
    for (const message of messages) {
      const receipt = dispatcher.receive(message, connection)
      if (receipt.type === 'contract') write(receipt.line)
      else if (receipt.type === 'refused' && receipt.failure.code !== 'unknown_run') {
        ignored ??= receipt.failure
      }
    }
    // Once for each line, which may hold a million.
    if (ignored) console.error('Ignored a message on stdin: %s', ignored.error)
  }

  function refuse(line: string, failed: Failure): void {
    const address = addressIn(line)
    if (address) dispatcher.reject(address, failed, connection)
    else console.error('Ignored a line on stdin: %s', failed.error)
  }

  const lines = new StdinLines(settings.maxRequestBytes, (line, oversize) => {
    if (oversize) return refuse(line, tooLarge(settings))
    let parsed: unknown
    try {
      parsed = parseJson(line)
    } catch (error) {
      return refuse(line, failure('invalid_request', `The line is not JSON: ${messageOf(error)}.`))
    }
    receive(Array.isArray(parsed) ? parsed : [parsed])
  })

  function stop(): void {
    dispatcher.abandonAll('The gateway has gone.')
    setTimeout(() => process.exit(), EXIT_GRACE_MS).unref()
  }

  async function parkDurableRuns(): Promise<void> {
    closing = true
    const keys = dispatcher.windDown()
    await until(() => {
      // If the gateway has died, this fails and stops the steps, which its successor will run again.
      if (keys.length > 0) write('')
      return !keys.some((key) => dispatcher.isUnfinished(key))
    }, STEP_GRACE_MS)
    dispatcher.interrupt(keys, 'The agent is stopping.')
    await new Promise<void>((written) => write('', written))
  }

  async function terminate(): Promise<void> {
    await parkDurableRuns()
    process.off('SIGTERM', onSigterm)
    // A program that listens for the signal itself also decides when to exit.
    if (!othersListened) process.kill(process.pid)
  }

  let othersListened = false
  function onSigterm(): void {
    othersListened ||= process.listenerCount('SIGTERM') > 1
    void terminate()
  }

  if (process.stdin.isTTY) {
    console.error(`"${agent.contract.agent_id}" is a stdio agent: name it in paperclip.yaml.`)
  }
  process.stdin.on('data', (chunk: Buffer) => lines.push(chunk))
  process.stdin.on('end', () => {
    lines.end()
    if (!isDurable) return stop()
    dispatcher.abandonAll('The gateway has gone.', { spareDurable: true })
    void parkDurableRuns().then(stop)
  })
  if (isDurable) process.prependListener('SIGTERM', onSigterm)
  process.stdin.on('error', stop)
  process.stdout.on('error', stop)
}

/** Sends all other writers of stdout to stderr, and gives the one way left to write to it. */
function takeStdout(): (text: string, written?: () => void) => void {
  const { stdout, stderr } = process
  const write = stdout.write.bind(stdout)
  stdout.write = ((...args: Parameters<typeof stderr.write>) => {
    stderr.write(...args)
    // After `false`, a stream piped here would wait for a `drain` that stdout never emits.
    return true
  }) as typeof stdout.write
  // A log that nobody reads is no reason to crash.
  stderr.on('error', () => {})
  // The newline ends any text that was written earlier, or straight to the descriptor.
  return (text, written) => void write(`\n${text}`, written)
}
