import { expect, it, vi } from 'vitest'
import { EarlierAttachments } from '../../src/gateway/runs/conversations/attachments.js'
import type { UserMessage } from '../../src/protocol/messages.js'
import { user } from '../support/conversation.js'
import { filePart } from '../support/uploads.js'

const fileNamed = (name: string) => ({ file_id: name, name, type: 'a/b', size: 1, sha256: '0' })

it("reads a file's record once for a history, however often it is mentioned", async () => {
  const [kept, gone] = [fileNamed('kept'), fileNamed('gone')]
  const get = vi.fn(async (id: string): Promise<any> => id === 'kept' && { reference: kept })
  const attachments = new EarlierAttachments({ get })
  const messages = [user([kept, gone, kept].map(filePart))] as UserMessage[]
  const note = { type: 'text', text: '[The file "gone" was sent here, and has been deleted.]' }
  for (let turn = 0; turn < 3; turn++) {
    expect(await attachments.replaceUnusable(messages, false)).toEqual([
      user([filePart(kept), note, filePart(kept)]),
    ])
  }
  expect(get.mock.calls).toEqual([['kept'], ['gone']])
})
