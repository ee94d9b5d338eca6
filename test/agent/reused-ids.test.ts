import { SignJWT } from 'jose'
import { describe, expect, it } from 'vitest'
import { SECRET } from '../backends/subject.js'
import { missing, underUvicorn } from '../python/python.js'
import { fixture } from './fixture.js'
import { open, post, run, standalone } from './http.js'
import { cancelOf, message, outline, request } from './wire.js'

const SDKS = [
  ['TypeScript', false, 'wait', () => standalone(fixture({ scope_secret: SECRET }).agent)],
  [
    'Python',
    missing,
    'sleep',
    async () => (await underUvicorn('/api/paperclip/trigger')).url + '?',
  ],
] as const

for (const [sdk, skip, action, serve] of SDKS) {
  describe.skipIf(skip)(`an id that several runs have had, in ${sdk}`, () => {
    /** Gives the messages of the run that was created at a given time, or of an unknown one. */
    async function start() {
      const url = await serve()
      const { payload } = request(action)
      return async (created_at?: number) => {
        const { input, ...claims } = payload
        const scope_token = await new SignJWT({ ...claims, created_at })
          .setProtectedHeader({ alg: 'HS256' })
          .setExpirationTime('15m')
          .sign(Buffer.from(SECRET))
        const sent = (fields = {}) =>
          message('request', { ...payload, context: { scope_token }, ...fields })
        return {
          async open(fields?: object) {
            const stream = await open(url, sent(fields))
            await expect.poll(() => stream.lines[0]?.payload.status).toBe('accepted')
            return stream
          },
          refusal: async (fields?: object) =>
            (await run(url, sent(fields)))[0].payload.failure?.code,
          cancel: async (reason?: string) =>
            (await post(url, cancelOf({ payload }, { scope_token, reason }))).status,
        }
      }
    }

    it('runs the later run, and nothing late from the earlier one touches it', async () => {
      const runOf = await start()
      const [first, second] = [await runOf(1000), await runOf(2000)]
      await first.open()
      await first.cancel()
      await second.open()
      expect(await first.refusal()).toBe('conflict')
      expect(await first.refusal({ resume_after: 0, epoch: 1 })).toBe('unknown_run')
      expect(await first.cancel()).toBe(204)
      expect(await second.refusal()).toBe('conflict')

      const stream = await second.open({ resume_after: 0, epoch: 1 })
      await expectLiveUntilCancelled(second, stream)
      expect(await first.refusal({ resume_after: 0, epoch: 2 })).toBe('unknown_run')
      for (const each of [first, second]) expect(await each.refusal()).toBe('conflict')
    })

    it('holds an early cancel against its own run alone', async () => {
      const runOf = await start()
      const [first, second] = [await runOf(1000), await runOf(2000)]
      expect(await first.cancel()).toBe(404)
      expect(await first.refusal()).toBe('cancelled')
      await second.open()
      await second.cancel()
    })

    it('stops the earlier run if its cancel never came', async () => {
      const runOf = await start()
      const stream = await (await runOf(1000)).open()
      const second = await runOf(2000)
      await second.open()
      await stream.done
      expect(outline(stream.lines)).not.toContain('failed')
      await second.cancel()
    })

    it.each([
      [undefined, 1000],
      [1000, undefined],
    ])('takes %s and %s, from gateways of two releases, for one run', async (before, after) => {
      const runOf = await start()
      await (await runOf(before)).open()
      const successor = await runOf(after)
      await expectLiveUntilCancelled(successor, await successor.open({ resume_after: 0, epoch: 1 }))
      expect(await successor.refusal()).toBe('conflict')
    })
  })
}

/** Shows that the run is still live, as it ends only now. */
async function expectLiveUntilCancelled(live, stream) {
  expect(outline(stream.lines)).not.toContain('failed')
  expect(await live.cancel('Stop pressed')).toBe(204)
  expect((await stream.done).at(-1).payload.payload.error).toBe('Stop pressed')
}
