import { expect, it } from 'vitest'
import { messagesOf, reply, turn, user } from '../support/conversation.js'
import { login, startSecured } from './rig.js'

it('each user has their own conversation of one id', async () => {
  const { agent, gateway } = await startSecured({}, reply)
  const [ada, bob] = [await login(), await login({ sub: 'bob' })]
  const admin = await login({ sub: 'root', scope: 'paperclip:admin' })
  const bobHears = await gateway.watch('/conversations?user_id=ada', {
    ...bob,
    accept: 'text/event-stream',
  })
  const adas = await gateway.call(turn('hold, says Ada'), { ...ada, prefer: 'respond-async' })
  await agent.attempt()

  const follows = adas.body.payload.paperclip_id
  expect((await gateway.call(turn('mine', { follows }), bob)).code).toBe('invalid_request')
  expect((await gateway.call(turn('mine', { on_busy: 'reject' }), bob)).status).toBe(200)
  expect(messagesOf(agent.attempts[1]!)).toEqual([user('mine')])

  const titles = async (query: string, who) =>
    (await gateway.get(`/conversations${query}`, who)).body.conversations.map(({ title }) => title)
  expect(await titles('', bob)).toEqual(['mine'])
  expect(await titles('?user_id=ada', bob)).toEqual([])
  expect(await titles('', admin)).toEqual([])
  expect(await titles('?user_id=ada', admin)).toEqual(['hold, says Ada'])
  expect(bobHears.messages).toEqual([])
})
