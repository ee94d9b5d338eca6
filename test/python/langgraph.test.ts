import { readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { expect, it } from 'vitest'
import { createClient } from '../../src/client/index.js'
import { tempFolder } from '../support/folder.js'
import { startGateway } from '../support/gateway.js'
import { fixture, missing, python, sdk } from './python.js'

it.skipIf(missing)(
  'holds a conversation with a LangGraph agent, and repeats no finished call after a kill',
  async () => {
    const NOTES = join(tempFolder(), 'notes')
    const PYTHONPATH = [sdk, join(sdk, 'tests')].join(delimiter)
    const support = {
      type: 'stdio',
      command: [python, join(fixture, '_graph.py')],
      env: { NOTES, PYTHONPATH, LANGSMITH_TRACING: 'false' },
      retry: { base_delay_ms: 0 },
    }
    const gateway = await startGateway({ agents: { support } })
    const chat = createClient({ url: gateway.url }).conversation('support', 'chat', { id: 'c1' })

    expect(await chat.send('Where is my order?')).toMatchObject({ data: { text: 'human ai tool' } })
    expect(await chat.send('Thanks.')).toMatchObject({ data: { text: 'human ai tool ai human' } })
    expect(readFileSync(NOTES, 'utf8')).toBe('plan\nfind\nkilled\nreply\nreply\n')
  },
)
