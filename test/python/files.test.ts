import { createHash, randomBytes } from 'node:crypto'
import { describe, expect, it } from 'vitest'
import { createClient } from '../../src/client/index.js'
import { startGateway } from '../support/gateway.js'
import { missing, overStdio, underUvicorn } from './python.js'

describe.skipIf(missing).each([
  ['over stdio', async () => overStdio()],
  ['in FastAPI', () => underUvicorn()],
])('a Python agent %s', (_, serve) => {
  it('opens and saves files, until the quota is used up', async () => {
    const bytes = randomBytes(8_000_000)
    const uploads = { max_bytes_per_user: 4 * bytes.length + 10 }
    const { url } = await startGateway({ agents: { worker: (await serve()).config }, uploads })
    const client = createClient({ url })
    const doc = new File([bytes], '合同 & 1.pdf', { type: 'application/pdf' })
    const sha256 = createHash('sha256').update(bytes).digest('hex')
    const actions = ['copy', 'copy_async', 'copy_whole']
    for (const action of actions) {
      const { data } = await client.call('worker', action, { doc })
      expect(data).toMatchObject({ name: `copy of ${doc.name}`, type: doc.type, sha256 })
    }
    for (const action of actions) {
      const call = client.call('worker', action, { doc })
      await expect(call).rejects.toMatchObject({ code: 'too_large' })
    }
  })
})
