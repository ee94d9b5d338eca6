import { join } from 'node:path'
import { expect, it } from 'vitest'
import { startGateway } from '../support/gateway.js'
import { missing, python, sdk } from './python.js'

it.skipIf(missing)('lets through a gateway what FastAPI takes and gives', async () => {
  const command = [python, join(sdk, 'tests/test_like_fastapi.py')]
  const gateway = await startGateway({
    paperclip: { handshake_timeout_ms: 30_000 },
    agents: { worker: { type: 'stdio', command, env: { PYTHONPATH: sdk } } },
  })
  const { data: cases } = await gateway.call({ action: 'cases' })
  expect(cases.length).toBeGreaterThan(60)
  for (const [action, input, expected] of cases) {
    const { data, metadata } = await gateway.call({ action, input })
    expect.soft(metadata.error ?? data, `${action} ${JSON.stringify(input)}`).toEqual(expected)
  }
})
