import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { scaffold } from '../../src/tooling/init/scaffold.js'
import { tempFolder } from '../support/folder.js'

it.each([
  ['paperclip.yaml', (path: string) => writeFileSync(path, 'mine')],
  ['paperclip.yaml', (path: string) => symlinkSync('nowhere', path)],
  ['greeter', (path: string) => mkdirSync(path)],
])('writes nothing if %s is in the way', (name, make) => {
  const folder = tempFolder()
  make(join(folder, name))
  expect(() => scaffold(folder, 'typescript')).toThrow(`already has ${name}`)
  expect(readdirSync(folder)).toEqual([name])
})

it('names the packages that the agent cannot find', () => {
  const folder = tempFolder()
  mkdirSync(join(folder, 'node_modules/paperclip-protocol'), { recursive: true })
  expect(scaffold(folder, 'typescript').missing).toEqual(['zod', 'jiti'])
})
