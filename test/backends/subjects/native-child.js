// A 1.2 agent over stdio. It notes each piece of work that it begins or stops in the file COUNTS.
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const note = (word) => appendFileSync(process.env.COUNTS, `${word}\n`)
const send = (type, payload) => console.log(JSON.stringify({ version: '1.2', type, payload }))
const hanging = new Set()

function perform({ paperclip_id, attempt, input: { behaviour } }) {
  const emit = (event, payload) => send('event', { paperclip_id, attempt, event, payload })
  note('begun')
  send('handshake', { paperclip_id, attempt, status: 'accepted' })
  emit('started')
  if (behaviour === 'hang') return hanging.add(paperclip_id)
  if (behaviour === 'break') return process.exit(1)
  if (behaviour === 'fail') {
    console.error(process.env.SECRET)
    return emit('failed', { error: 'It broke' })
  }
  if (behaviour === 'stream') for (const text of ['a', 'b']) emit('delta', { text })
  emit('completed', { data: { done: true } })
}

for await (const line of createInterface({ input: process.stdin })) {
  if (!line) continue
  const { type, payload } = JSON.parse(line)
  if (type === 'describe') send('contract', JSON.parse(process.env.CONTRACT))
  if (type === 'cancel' && hanging.delete(payload.paperclip_id)) note('stopped')
  if (type === 'request') perform(payload)
}
