// A stdio agent written straight from the protocol. Each action is one way to behave or misbehave.
import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'

const print = (text) => process.stdout.write(`${text}\n`)
const send = (type, payload) => print(JSON.stringify({ version: '1.2', type, payload }))
const cancels = []

const actions = {
  work: (input) => input,
  hold: () => new Promise(() => {}),
  inspect: () => ({ pid: process.pid, cwd: process.cwd(), env: process.env, cancels }),
  slow: (input) => new Promise((resolve) => setTimeout(resolve, input.ms, input)),
  print({ stdout = [], stderr = [] }) {
    stdout.forEach(print)
    stderr.forEach((line) => console.error(line))
    return {}
  },
  flood({ bytes }) {
    print('x'.repeat(bytes))
    return actions.hold()
  },
  crash: () => process.exit(1),
  crash_once: (_, attempt) => (attempt === 1 ? process.exit(1) : { attempt }),
  spawn() {
    const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60000)'], {
      stdio: 'ignore',
    })
    return { pids: [process.pid, child.pid] }
  },
}

const contract = {
  agent_id: 'child',
  version: '1.0.0',
  actions: Object.fromEntries(
    Object.keys(actions).map((name) => [name, { idempotent: name === 'crash_once' }]),
  ),
}

async function perform({ paperclip_id, attempt, action, input }) {
  const timestamp = new Date().toISOString()
  send('handshake', { paperclip_id, attempt, status: 'accepted', timestamp, version: 'v1.2' })
  send('event', { paperclip_id, attempt, event: 'started' })
  const data = await actions[action](input, attempt)
  send('event', { paperclip_id, attempt, event: 'completed', payload: { data } })
}

if (process.env.BANNER) print(process.env.BANNER)
await new Promise((resolve) => setTimeout(resolve, Number(process.env.START_MS ?? 0)))
for await (const line of createInterface({ input: process.stdin })) {
  if (!line) continue
  const { type, payload } = JSON.parse(line)
  if (type === 'describe') send('contract', contract)
  if (type === 'cancel') cancels.push(payload.paperclip_id)
  if (type === 'request') void perform(payload)
}
process.exit()
