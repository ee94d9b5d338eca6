/** An agent with no SDK, correct but for the one fault that it is told to have. */
import { createHmac } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'

const envelope = (type, payload) => ({ version: '1.2', type, payload })
const object = (properties) => ({ type: 'object', properties, required: Object.keys(properties) })

/** `write(line)` and `end()` are those of the message's connection. Gives an HTTP status. */
export function handWritten(fault, { resumable = false, secret } = {}) {
  const has = (name) => fault === name
  const terse = has('terse')
  const runs = new Map()
  const cancelled = new Set()
  const worked = []
  let busy = Promise.resolve()
  const work = {
    input: terse ? undefined : object({ ms: { type: 'integer' } }),
    output: object({ done: { type: 'boolean' } }),
    events: { page: object({ number: { type: 'integer' } }) },
  }
  const contract = { agent_id: 'hand', version: '1', resumable, actions: { work, erase: {} } }

  function signed(token) {
    const [head, claims, signature] = token.split('.')
    return (
      createHmac('sha256', secret).update(`${head}.${claims}`).digest('base64url') === signature
    )
  }

  function refusal({ version, payload }) {
    const { action, input, context, paperclip_id, resume_after } = payload
    if (version !== '1.2' && !has('unknown-version')) return 'unsupported_version'
    if (secret && !signed(context.scope_token) && !has('bad-token')) return 'unauthorized'
    if (resume_after !== undefined && has('reattach')) return 'unknown_run'
    if (resume_after !== undefined && !runs.has(paperclip_id) && !has('reattach-unknown')) {
      return 'unknown_run'
    }
    if (!contract.actions[action]) return has('unknown-action') ? 'nope' : 'tool_unavailable'
    if (!Number.isInteger(input.ms) && !has('bad-input')) return 'invalid_payload'
    if (cancelled.has(paperclip_id) && !has('early-cancel')) return 'cancelled'
  }

  async function request(message, connection) {
    const { paperclip_id, action, input, resume_after } = message.payload
    const attempt = terse ? undefined : has('retry') ? 1 : message.payload.attempt
    const address = { paperclip_id, attempt }
    const greet = (status, failure) =>
      connection.write(JSON.stringify(envelope('handshake', { ...address, status, failure })))
    const code = refusal(message)
    if (code) {
      greet('rejected', has('failure-shape') ? { code, message: 'No.' } : { code, error: 'No.' })
      return connection.end()
    }
    if (has('mute')) return
    if (has('handshake-time') && runs.size === 0) await sleep(1500)
    if (terse) greet('deferred')
    if (!has('handshake')) greet('accepted')

    const known = runs.get(paperclip_id)
    if (known) {
      known.connection = connection
      for (const line of known.lines.slice(resume_after)) connection.write(line)
      return known.over && connection.end()
    }
    const run = { lines: [], connection }
    runs.set(paperclip_id, run)
    worked.push(action)
    function emit(event, payload) {
      if (run.over) return
      const counted = has('concurrency') ? [...runs.values()].filter(({ over }) => !over) : [run]
      const step = has('seq') && event === 'page' ? 2 : 1
      const seq = terse ? undefined : counted.flatMap(({ lines }) => lines).length + step
      const extra = has('messages') ? { colour: 'red' } : {}
      const message = envelope('event', { ...address, event, payload, seq, ...extra })
      run.lines.push(JSON.stringify(terse ? [message] : message))
      run.connection.write(terse ? `\r\n${run.lines.at(-1)}\r` : run.lines.at(-1))
    }
    if (!has('event-order')) emit('started')
    emit('page', { number: has('event-schema') ? 'one' : 1 })
    while (has('questions') && !run.over) {
      emit('input_required', { question_id: 'q', question: 'Sure?' })
      await new Promise((answered) => (run.answered = answered))
    }
    if (has('hang') || has('heartbeat')) return
    await (terse ? (busy = busy.then(() => sleep(input.ms))) : sleep(input.ms))
    if (!has('ending')) emit('completed', { data: { done: has('output') ? 'yes' : true } })
    if (terse) emit('progress', { percent: 'after the end' })
    run.over = true
    run.connection.end(has('ending'))
  }

  function receive(message, connection) {
    const run = runs.get(message.payload.paperclip_id)
    if (message.type === 'request') return void request(message, connection)
    if (message.type === 'describe') {
      const given = has('describe') ? { ...contract, version: undefined } : contract
      connection.write(JSON.stringify(envelope('contract', given)))
    } else if (message.type === 'answer') run.answered()
    else if (!run) cancelled.add(message.payload.paperclip_id)
    else if (!has('cancel')) run.over = true
    connection.end()
  }

  return { receive, worked }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [fault, pidFile] = process.argv.slice(2)
  const { receive } = handWritten(fault, { secret: process.env.SECRET })
  if (pidFile) {
    // Nothing short of SIGKILL ends it.
    process.on('SIGTERM', () => {})
    setInterval(() => {}, 1000)
    writeFileSync(pidFile, String(process.pid))
  }
  console.log('Loading…\n{"version":"3","type":"log","payload":{}}')
  console.error('Ready \x1b[2J')
  const connection = { write: console.log, end: (crash) => crash && process.exit(3) }
  createInterface({ input: process.stdin }).on('line', (line) => {
    if (fault !== 'deaf') receive(JSON.parse(line), connection)
  })
}
