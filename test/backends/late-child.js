// A stdio agent that ignores a cancel. It finishes a held run when it gets the message LATE_AT.
import { createInterface } from 'node:readline'

const send = (type, payload) => console.log(JSON.stringify({ version: '1.2', type, payload }))
let finishHeld

for await (const line of createInterface({ input: process.stdin })) {
  const { type, payload } = JSON.parse(line)
  const { paperclip_id, attempt, input } = payload
  const emit = (event, payload) => send('event', { paperclip_id, attempt, event, payload })
  if (type === 'request') {
    send('handshake', { paperclip_id, attempt, status: 'accepted' })
    emit('started')
  }
  if (process.env.LATE_AT.includes(type)) {
    finishHeld?.()
    finishHeld = undefined
  }
  if (type === 'describe') send('contract', { agent_id: 'a', version: '1', actions: { work: {} } })
  if (type !== 'request') continue
  const finish = () => emit('completed', { data: { owner: input.owner, attempt } })
  if (input.hold) finishHeld = finish
  else finish()
}
