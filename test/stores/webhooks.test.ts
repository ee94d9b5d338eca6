import { expect, it } from 'vitest'
import {
  CLAIM_MS,
  webhookKey,
  type WebhookMessage,
} from '../../src/gateway/stores/webhook-store.js'
import { newId } from '../support/caller.js'
import { onSharedStore } from '../support/gateway.js'
import { DAY_MS, message, open, write } from './rig.js'

const NOW = Date.now()
const ODD_USER = `é\0\ud800${'u'.repeat(900)}`

function webhook(n: number, fields: object = {}, run = { id: newId(), created_at: 1 }) {
  const body = { receiver: 'r', user: ODD_USER, type: 't', timestamp: '', summary: '{}', ...fields }
  const key = webhookKey(run, n, body.receiver)
  return { key, kind: 'webhook', body, until: NOW + DAY_MS + n } satisfies WebhookMessage
}

/** A store in which each of these has been committed. */
async function holding(...all: WebhookMessage[]) {
  const rig = await open()
  const lease = await rig.add()
  for (const [at, one] of all.entries()) await write(lease, at + 1, {}, [one])
  const { webhooks } = rig.store
  const take = async (now = NOW, limit = 100, bytes = 1e9, receiver = 'r') =>
    (await webhooks.take(receiver, now, limit, bytes)).map(({ message }) => message)
  return { ...rig, webhooks, take }
}

it('keeps the webhooks of a commit for the next gateway, apart from other messages', async () => {
  const first = await open()
  const heard: string[] = []
  first.store.webhooks.onStored = (receiver) => heard.push(receiver)
  const response = JSON.stringify('é\0\ud800😀')
  const all = [webhook(1), webhook(2, { response }), webhook(2, { response, receiver: 's' })]
  const [lease, other] = [await first.add(), message('other')]
  await expect(write(lease, 2, {}, [webhook(9)])).rejects.toThrow()
  await write(lease, 1, {}, [...all, other])
  await expect.poll(() => heard).toEqual(['r', 'r', 's'])
  expect(first.messages).toEqual([other])

  const { store, messages } = await first.reopen()
  const taken = [
    await store.webhooks.take('r', NOW, 9, 99),
    await store.webhooks.take('s', NOW, 9, 99),
  ]
  expect(taken.flat()).toEqual(all.map((message) => ({ message, tries: 0 })))
  expect(messages).toEqual([other])
})

it('gives each once, within the limits, and new ones before retries', async () => {
  const all = [1, 2, 3, 4, 5].map((n) => webhook(n, { response: '"12345678"' }))
  const { webhooks, take } = await holding(...all)
  expect(await take(NOW, 2)).toEqual(all.slice(0, 2))
  expect(await take(NOW, 9, 11)).toEqual(all.slice(2, 4))
  const again = (n: number, due_at: number) => ({ key: all[n]!.key, again: { due_at, tries: 3 } })
  await webhooks.settle([again(0, NOW + 1), again(1, NOW), { key: all[2]!.key }])
  expect([await webhooks.count('r'), await webhooks.count('s')]).toEqual([4, 0])
  expect(await take()).toEqual([all[4], all[1]])
  expect(await webhooks.take('r', NOW + 1, 9, 99)).toEqual([{ message: all[0], tries: 3 }])
})

it.runIf(onSharedStore)('gives one again when its claim has not been renewed', async () => {
  const all = [webhook(1), webhook(2)]
  const { webhooks, take } = await holding(...all)
  await take()
  await webhooks.renew([all[0]!.key], NOW + 1)
  expect([await take(NOW + CLAIM_MS - 1), await take(NOW + CLAIM_MS)]).toEqual([[], [all[1]]])
})

it('removes those whose time has run out, and brings none back', async () => {
  const all = [webhook(1), webhook(2)]
  const { webhooks, take } = await holding(...all)
  const { key } = (await take(NOW, 1))[0]!
  expect(await webhooks.expire(all[1]!.until)).toEqual([key])
  await webhooks.renew([key], NOW)
  await webhooks.settle([{ key, again: { due_at: 0, tries: 1 } }])
  expect([await webhooks.count('r'), await take()]).toEqual([1, [all[1]]])
})

it("erases one run's response, and one user's webhooks", async () => {
  const [run, response] = [{ id: newId(), created_at: 1 }, '{}']
  const [erased, kept] = [run, { ...run, created_at: 11 }].map((key, n) =>
    webhook(n, { response }, key),
  )
  const others = webhook(3, { user: 'bob', receiver: 's', response })
  const { webhooks, take } = await holding(erased!, kept!, others)
  await webhooks.eraseResponses(ODD_USER, [run])
  expect((await take()).map(({ body }) => body.response)).toEqual([undefined, response])
  await webhooks.eraseUser(ODD_USER)
  expect([await webhooks.count('r'), await take(NOW, 9, 99, 's')]).toEqual([0, [others]])
})
