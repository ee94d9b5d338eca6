/** A durable agent with no SDK, on stdio, correct but for the one fault that it is told to have. */
import { createHash } from 'node:crypto'
import { createInterface } from 'node:readline'

const DAY_MS = 86_400_000
const has = (name) => process.argv[2] === name
const write = (type, payload) => console.log(JSON.stringify({ version: '1.2', type, payload }))
const never = new Promise(() => {})

async function refund(run) {
  run.say('Looking. ')
  run.show('paperclip_tool', { id: 't1', name: 'find', status: 'completed', output: 42 })
  run.show('paperclip_draft', { text: '4' })
  run.show('paperclip_usage', { input_tokens: 9, output_tokens: 1 })
  const total = await run.step('load', () => 42)
  run.say('Asking. ')
  await run.ask(`Refund ${total}?`)
  await run.sleep('cooling-off', 3 * DAY_MS)
  await run.step('pay', () => 'r-7', { once: true })
  run.say('Paid.')
  return total
}

/** The attempts in flight, by `connection_id`. */
const attempts = new Map()

async function attempt({ paperclip_id, attempt, durable }) {
  const { connection_id, records: count, now } = durable
  const state = { paperclip_id, records: [], acked: 0, changed() {} }
  attempts.set(connection_id, state)
  async function until(reached) {
    while (!reached()) await new Promise((changed) => (state.changed = changed))
  }
  let seq = 0
  function emit(event, payload) {
    if (!attempts.has(connection_id)) return
    seq++
    const address = { paperclip_id, attempt: has('retry') ? undefined : attempt }
    write('event', { ...address, seq: has('seq') ? undefined : seq, event, payload })
  }
  function end(event, payload) {
    emit(event, payload)
    attempts.delete(connection_id)
    return never
  }

  if (has('hasty')) emit('started')
  await until(() => state.records.length === count)
  if (!has('hasty')) emit('started')

  const last = (kind, name) => state.records.findLast((it) => it.kind === kind && it.name === name)
  const sentBefore = state.records.flatMap(({ marks = [] }) => marks)
  const marks = []
  const record = (fields) => emit('paperclip_step', { ...fields, marks: marks.splice(0) })
  async function store(fields) {
    record(fields)
    if (!has('impatient')) await until(() => state.acked >= seq)
  }
  function park(waitingFor) {
    if (has('sleepless') && waitingFor.wake_at) return never
    if (marks.length > 0 && !has('no-checkpoint')) record({ kind: 'checkpoint' })
    return end('paperclip_park', waitingFor)
  }

  function show(event, payload) {
    const content = JSON.stringify([event, payload])
    const mark = createHash('sha256').update(content).digest('base64url').slice(0, 8)
    const at = has('repetitive') || has(`repeats-${event}`) ? -1 : sentBefore.indexOf(mark)
    if (at >= 0) return sentBefore.splice(at, 1)
    marks.push(mark)
    emit(event, payload)
  }

  const data = await refund({
    show,
    say: (text) => show('delta', { text }),
    async step(name, body, { once } = {}) {
      const { status, result } = last('step', name) ?? {}
      if (status === 'completed' && !has('forgetful')) return result
      if (status === 'started' && !has('twice')) {
        const failure = { code: 'step_interrupted', error: `"${name}" was cut short.` }
        await store({ kind: 'step', name, status: 'failed', error: failure })
        return end('failed', failure)
      }
      if (once) await store({ kind: 'step', name, status: 'started' })
      const made = body()
      await store({ kind: 'step', name, status: 'completed', result: made })
      return made
    },
    ask(question) {
      const answered = last('ask', question)
      if (answered && !has('nagging')) return answered.result.value
      emit('input_required', { question_id: question, question })
      return park({ question_id: question })
    },
    sleep(name, ms) {
      const { status, wake_at = now + ms } = last('sleep', name) ?? {}
      if (status === 'completed') return
      if (!status) record({ kind: 'sleep', name, status: 'started', wake_at })
      if (wake_at > (has('own-clock') ? Date.now() : now)) return park({ wake_at })
      record({ kind: 'sleep', name, status: 'completed' })
    },
  })
  await end('completed', { data })
}

function request({ version, payload }) {
  const { paperclip_id, action, durable } = payload
  const greet = (status, failure) =>
    write('handshake', { paperclip_id, attempt: payload.attempt, status, failure })
  const reject = (code, more) => greet('rejected', { code, error: 'No.', ...more })
  if (version !== '1.2') return reject('unsupported_version')
  if (action !== 'refund') return reject('tool_unavailable')
  if (!durable && !has('trusting')) return reject('durable_mismatch', { retryable: !has('final') })
  // In one write, so that a hasty "started" cannot fall behind the records.
  process.stdout.cork()
  greet('accepted')
  if (durable) void attempt(payload)
  process.stdout.uncork()
}

function update(connection_id, change) {
  const state = attempts.get(connection_id)
  if (!state) return
  change(state)
  state.changed()
}

createInterface({ input: process.stdin }).on('line', (line) => {
  const message = JSON.parse(line)
  const { paperclip_id, connection_id, after, records, acks } = message.payload
  switch (message.type) {
    case 'describe': {
      const actions = { refund: { durable: true } }
      return write('contract', { agent_id: 'hand', version: '1', actions })
    }
    case 'request':
      return request(message)
    case 'steps':
      return update(connection_id, (state) =>
        state.records.splice(after, records.length, ...records),
      )
    case 'stored':
      return acks.forEach((ack) => update(ack.connection_id, (state) => (state.acked = ack.seq)))
    case 'cancel':
      for (const [id, state] of attempts)
        if (state.paperclip_id === paperclip_id) attempts.delete(id)
  }
})
