import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { stringify } from 'yaml'
import { loadConfig } from '../../src/gateway/config/load.js'
import { tempFolder } from '../support/folder.js'
import { HOOK_SECRET } from '../support/webhook-receiver.js'

function load(fields: object, name = 'billing') {
  const file = join(tempFolder(), 'paperclip.yaml')
  const agents = { reports: { type: 'http', url: 'http://127.0.0.1:1' } }
  const webhook = { url: 'http://127.0.0.1:1/hooks', secret: HOOK_SECRET, ...fields }
  writeFileSync(file, stringify({ agents, webhooks: { [name]: webhook } }))
  return loadConfig(file).webhooks[name]!
}

it('takes a secret with or without its prefix, and all four events by default', () => {
  const key = HOOK_SECRET.slice(6)
  for (const secret of [HOOK_SECRET, key, `${HOOK_SECRET}\r\n`])
    expect(load({ secret }).secret).toBe(key)
  expect(load({}).events).toEqual(['completed', 'failed', 'cancelled', 'input_required'])
})

it.each([
  [{ secret: 'my hunter2 is not base64' }, 'secret must be whsec_ and then base64'],
  [{ secret: 'whsec_hunter22' }, 'secret must hold at least 16 bytes'],
  [{ secret: '' }, 'secret must hold at least 16 bytes'],
  [{ secret: undefined }, 'secret'],
  [{ secret: '${PAPERCLIP_UNSET}' }, 'secret needs the environment variable'],
  [{ url: 'ftp://app:hunter2@127.0.0.1' }, 'url must be an http:// or https:// address'],
  [{ url: 'http://app:hunter2%@127.0.0.1' }, 'url must be an http:// or https:// address'],
  [{ url: '127.0.0.1/hooks' }, 'url must be an http:// or https:// address'],
  [{ events: ['done'] }, 'events'],
  [{ events: 'completed' }, 'events must be a list'],
  [{ events: [] }, 'events must not be empty'],
  [{ agents: [] }, 'agents must not be empty'],
  [{ agents: ['report'] }, 'agents'],
  [{ event: ['completed'] }, 'event'],
])('refuses %j by its key, and shows no credential', (fields, message) => {
  expect(() => load(fields)).toThrow(`webhooks.billing.${message}`)
  expect(() => load(fields)).toThrow(/^(?![^]*hunter2)/)
})

it('refuses a name that is not plain', () => {
  expect(() => load({}, 'a:b')).toThrow('a:b')
})
