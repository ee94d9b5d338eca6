import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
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

describe('the chat template', () => {
  function initWith(manifest: string) {
    const folder = tempFolder()
    const file = join(folder, 'package.json')
    writeFileSync(file, manifest)
    const read = () => readFileSync(file, 'utf8')
    return { folder, read, init: () => scaffold(folder, 'typescript', 'chat') }
  }

  it('keeps what package.json has, and installs the rest at the first start', () => {
    vi.stubEnv('npm_config_user_agent', 'pnpm/10.0.0')
    onTestFinished(() => void vi.unstubAllEnvs())
    const mine = { name: 'mine', scripts: { dev: 'next' }, devDependencies: { react: '18.3.1' } }
    const { init, read } = initWith(JSON.stringify(mine))
    expect(init().command).toBe('pnpm run chat')
    const manifest = JSON.parse(read())
    expect(manifest).toMatchObject(mine)
    expect(manifest.scripts).toMatchObject({ prechat: 'pnpm install', chat: 'node chat/dev.mjs' })
    expect(manifest.dependencies).not.toHaveProperty('react')
    expect(manifest.dependencies['paperclip-protocol']).toBe(`file:${process.cwd()}`)
  })

  it.each([
    ['{"name":', 'package.json cannot be read'],
    ['[]', 'It is not an object'],
    ['{"scripts":{"dev":"a","chat":"b"}}', 'already has the scripts'],
  ])('writes nothing if package.json is %s', (manifest, reason) => {
    const { folder, init, read } = initWith(manifest)
    expect(init).toThrow(reason)
    expect([readdirSync(folder), read()]).toEqual([['package.json'], manifest])
  })

  it('is refused in Python', () => {
    expect(() => scaffold(tempFolder(), 'python', 'chat')).toThrow('does not come in python')
  })
})
