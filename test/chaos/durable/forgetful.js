// Stands for a store that loses records: it hides them from each run's first replay on a stdio agent.
// Usage: forgetful.js COMMAND…
import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'

const [program, ...args] = process.argv.slice(2)
const agent = spawn(program, args, { stdio: ['pipe', 'inherit', 'inherit'] })
const replayed = new Set()

for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line)
  const { paperclip_id, records } = message.payload
  if (message.type === 'steps' && !replayed.has(paperclip_id)) {
    replayed.add(paperclip_id)
    message.payload.records = records.map(() => ({ kind: 'checkpoint', marks: [] }))
  }
  agent.stdin.write(`${JSON.stringify(message)}\n`)
}
agent.stdin.end()
