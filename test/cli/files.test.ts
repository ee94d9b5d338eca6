import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { newId } from '../support/caller.js'
import { startFiler } from '../support/filer.js'
import { tempFolder } from '../support/folder.js'
import { node } from './command.js'

it('takes a path where the contract has a file, and joins under one id', async () => {
  const { gateway } = await startFiler()
  const call = (action: string, input: object, ...more: string[]) =>
    node([
      'dist/cli/main.js',
      'call',
      'filer',
      action,
      JSON.stringify(input),
      '--url',
      gateway.url,
      ...more,
    ]).done
  const path = join(tempFolder(), 'notes.md')
  writeFileSync(path, 'one')

  const id = newId()
  for (let time = 0; time < 2; time++) {
    expect(await call('read', { docs: [path] }, '--id', id)).toMatchObject({ stdout: '"one"\n' })
  }
  const content = [
    { type: 'text', text: path },
    { type: 'file', file: path },
  ]
  const chat = await call('chat', { messages: [{ role: 'user', content }] })
  expect(chat.stdout).toBe('{"text":"Read: one"}\n')
  expect((await call('copy', { doc: 'missing.pdf' })).stderr).toContain(
    '"missing.pdf" cannot be read',
  )
})
