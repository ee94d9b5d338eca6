import { expect, it, onTestFinished, vi } from 'vitest'
import { createLog } from '../../src/gateway/log.js'
import { Connection } from '../../src/gateway/stores/redis/connection.js'
import { Debts } from '../../src/gateway/stores/redis/outbox.js'
import { missing, ownRedis, TAKEOVER_MS } from './rig.js'

it.skipIf(missing)('a gateway keeps an old debt only while it is still replying', async () => {
  const { url, client } = await ownRedis()
  const settings = { type: 'redis', url, prefix: 'p', takeover_ms: TAKEOVER_MS } as const
  const connection = new Connection(settings, createLog('error'))
  onTestFinished(() => connection.close())
  await connection.open()
  const debts = new Debts(connection, TAKEOVER_MS)
  const [replying, stuck] = ['replying', 'stuck'].map((id) => JSON.stringify({ id }))
  for (const debt of [replying!, stuck!]) {
    await client.zadd('p:debts', 0, debt)
    debts.keep(debt)
  }

  const later = Date.now() + 30 * 60_000
  const clock = vi.spyOn(Date, 'now').mockReturnValue(later)
  onTestFinished(() => clock.mockRestore())
  await debts.renew({ isReplying: (id: string) => id === 'replying' } as never)
  expect(await client.zrangebyscore('p:debts', 0, later)).toEqual([stuck])
})
