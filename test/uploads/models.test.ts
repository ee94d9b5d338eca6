/** Files in the messages of a model server. */
import { expect, it } from 'vitest'
import { chunk, fakeService, sse } from '../backends/fake-service.js'
import { turn, user } from '../support/conversation.js'
import { startGateway } from '../support/gateway.js'
import { filePart, filesAt } from '../support/uploads.js'

const image = (text: string) => ({
  type: 'image_url',
  image_url: { url: `data:image/png;base64,${btoa(text)}` },
})
const note = (text: string) => ({ type: 'text', text: expect.stringContaining(text) })

/** With `refusal`, the server answers any image with that status, as one without vision does. */
async function start(refusal?: number, paperclip = {}) {
  const { url, requests } = await fakeService((response, { body }) =>
    refusal && JSON.stringify(body).includes('image_url')
      ? response.writeHead(refusal).end('{}')
      : response.end(sse([chunk({ content: 'Yes' }, 'stop'), '[DONE]'])),
  )
  const worker = { type: 'openai', url: `${url}/v1`, model: 'm', retry: { max_attempts: 1 } }
  const gateway = await startGateway({ agents: { worker }, paperclip })
  const say = (content: unknown) => gateway.call(turn(content, {}, { action: 'chat' }))
  return { gateway, files: filesAt(gateway), say, sent: () => requests.at(-1)!.body.messages }
}

it('sends an image as an image and text as text, in later turns too, until it is deleted', async () => {
  const { files, say, sent } = await start()
  const photo = await files.upload('pixels', 'cat.png', 'image/png')
  const notes = await files.upload('Feed her', 'notes.txt')
  expect((await say([filePart(photo), filePart(notes)])).data.text).toBe('Yes')
  const first = user([image('pixels'), { type: 'text', text: '[The file "notes.txt"]\nFeed her' }])
  expect(sent()).toEqual([first])
  await say('And?')
  expect(sent()[0]).toEqual(first)

  await files.delete(photo)
  expect((await say('Now?')).status).toBe(200)
  expect(sent()[0].content[0]).toEqual(note('"cat.png" was sent here, and has been deleted'))
})

it('fails only the turn of a file that no model takes', async () => {
  const { files, say } = await start()
  const failed = await say([filePart(await files.upload('PK', 'a.zip', 'application/zip'))])
  expect(failed.metadata).toMatchObject({
    code: 'invalid_payload',
    details: [
      { path: '/messages/0/content/0/file', message: expect.stringContaining('application/zip') },
    ],
  })
  expect((await say('Hello')).status).toBe(200)
})

it.each([400, 500])(
  'fails only the turn of an image that the server answers with %i',
  async (status) => {
    const { files, say } = await start(status)
    for (const part of [filePart(await files.upload('x', 'a.png', 'image/png')), image('inline')]) {
      expect((await say([part])).status).toBe(502)
      expect((await say('Hello')).status).toBe(200)
    }
  },
)

it('sends the newest images that fit in a message', async () => {
  const { files, say, sent } = await start(undefined, { max_message_bytes: 10_000 })
  const photo = async (text: string) => [filePart(await files.upload(text, 'a.png', 'image/png'))]
  await say(await photo('a'.repeat(6_000)))
  await say(await photo('b'.repeat(6_000)))
  expect([sent()[0], sent()[2]]).toEqual([
    user([note('does not fit')]),
    user([image('b'.repeat(6_000))]),
  ])
  expect((await say(await photo('c'.repeat(10_001)))).code).toBe('invalid_payload')
})
