/** A timer of more than 24.8 days fires at once, so no setting may give one that much. */
import { readFileSync } from 'node:fs'
import { expect, it, onTestFinished, vi } from 'vitest'
import { buildGateway, startPair } from '../support/gateway.js'
import { names } from '../support/journal.js'

const LONGEST_TIMER_MS = 2 ** 31 - 1
const DAY_MS = 86_400_000

/** The names of the settings in milliseconds that may be more than a timer can take. */
function unboundedSettings(): Set<string> {
  const found = new Set<string>()
  const file = new URL('../../schemas/paperclip-config.json', import.meta.url)
  JSON.parse(readFileSync(file, 'utf8'), (key, value) => {
    const maximum = key.endsWith('_ms') && /"maximum":(\d+)/.exec(JSON.stringify(value))?.[1]
    if (maximum !== false && !(Number(maximum) <= LONGEST_TIMER_MS)) found.add(key)
    return value
  })
  return found
}

it('bounds every time in the configuration, but for those that go straight to no timer', () => {
  expect(unboundedSettings()).toEqual(
    new Set(['base_delay_ms', 'outage_ms', 'retention_ms', 'conversation_retention_ms']),
  )
})

it.each([
  ['paperclip', 'timeout_ms'],
  ['paperclip', 'handshake_timeout_ms'],
  ['paperclip', 'answer_timeout_ms'],
  ['paperclip', 'shutdown_grace_ms'],
  ['paperclip', 'cleanup_interval_ms'],
  ['server', 'heartbeat_ms'],
])('refuses a %s.%s that no timer can take', async (section, name) => {
  const config = { agents: {}, [section]: { [name]: LONGEST_TIMER_MS + 1 } }
  await expect(buildGateway(config)).rejects.toThrow(new RegExp(`${name}.*\\d{8}`))
})

it('overflows no timer with every time at its longest', async () => {
  const warned = vi.spyOn(process, 'emitWarning')
  onTestFinished(() => warned.mockRestore())
  const endless = Number.MAX_SAFE_INTEGER
  const { gateway, agent } = await startPair((attempt) => attempt.begin().ask(), {
    server: { heartbeat_ms: DAY_MS },
    paperclip: {
      timeout_ms: DAY_MS,
      handshake_timeout_ms: DAY_MS,
      cleanup_interval_ms: DAY_MS,
      answer_timeout_ms: LONGEST_TIMER_MS,
      shutdown_grace_ms: LONGEST_TIMER_MS,
      retention_ms: endless,
    },
    worker: { retry: { base_delay_ms: endless } },
  })
  const stream = await gateway.stream()
  const { paperclip_id } = await stream.until('input_required')
  await gateway.answer(paperclip_id, true)
  agent.attempts[0]!.complete()
  const events = await stream.all()
  expect(names(events)).toEqual(['started', 'input_required', 'answered', 'completed'])

  agent.script = (attempt) => attempt.reject({ error: 'Busy', retryable: true })
  const waiting = await gateway.stream()
  await gateway.cancel((await waiting.until('retrying')).paperclip_id)
  expect(names(await waiting.all())).toEqual(['retrying', 'cancelled'])
  expect(agent.attempts).toHaveLength(2)
  await gateway.instance.close()
  expect(JSON.stringify(warned.mock.calls)).not.toContain('TimeoutOverflow')
})
