import { expect, it } from 'vitest'
import { afterEvent, afterHandshake } from '../../src/protocol/flow.js'

/** The phase after an agent's messages, or the first violation among them. */
function judge(messages: string) {
  let phase: any = 'sent'
  let deferred = false
  for (const name of messages.split(' ')) {
    const isHandshake = name === 'accepted' || name === 'deferred'
    const step = isHandshake ? afterHandshake(phase, deferred) : afterEvent(phase, name)
    if (step.violation !== undefined) return step.violation
    if (isHandshake) deferred = name === 'deferred'
    phase = step.phase
  }
  return phase
}

it.each([
  ['accepted started completed', 'ended'],
  ['accepted started progress delta parsing_page', 'started'],
  ['accepted started failed', 'ended'],
  ['accepted failed', 'ended'],
  ['deferred started completed', 'ended'],
  ['deferred accepted started', 'started'],
  ['accepted started input_required progress', 'asking'],
  ['accepted started input_required failed', 'ended'],
])('allows: %s', (messages, phase) => {
  expect(judge(messages)).toBe(phase)
})

it.each([
  ['started', '"started" before its handshake'],
  ['failed', '"failed" before its handshake'],
  ['accepted accepted', 'a second handshake'],
  ['deferred started accepted', 'a second handshake'],
  ['accepted completed', '"completed" before "started"'],
  ['accepted progress', '"progress" before "started"'],
  ['accepted started started', '"started" twice'],
  ['accepted started completed delta', '"delta" after its last event'],
  ['accepted failed failed', '"failed" after its last event'],
  ['accepted started input_required input_required', 'while another was open'],
  ...['queued', 'answered', 'retrying', 'cancelled', 'paperclip_note'].map((name) => [
    `accepted started ${name}`,
    'only the gateway may write',
  ]),
])('refuses: %s', (messages, violation) => {
  expect(judge(messages)).toContain(violation)
})
