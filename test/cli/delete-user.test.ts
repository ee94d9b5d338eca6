import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, it, onTestFinished } from 'vitest'
import { bearer, login, sign, startSecured } from '../auth/rig.js'
import { findProgram } from '../support/programs.js'
import { node } from './command.js'

const script = findProgram('script')
const USER = 'a&user_id=b é'

async function startScene() {
  const { gateway } = await startSecured()
  const [own, admin] = [await sign({ sub: USER }), await sign({ scope: 'paperclip:admin' })]
  await gateway.call({}, bearer(own))
  await gateway.call({}, await login({ sub: 'bob' }))
  const users = async () =>
    (await gateway.get('/runs', bearer(admin))).body.runs.map(({ user_id }: any) => user_id)
  const env = (token: string) => ({
    ...process.env,
    PAPERCLIP_URL: gateway.url,
    PAPERCLIP_TOKEN: token,
  })
  return { own, admin, users, env }
}

it("erases one user, and another's only for an admin", async () => {
  const { own, admin, users, env } = await startScene()
  const deleteUser = (token: string, ...args: string[]) =>
    node(['dist/cli/main.js', 'delete-user', ...args], { env: env(token) }).done
  expect(await deleteUser(own, 'bob')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^forbidden/),
  })
  expect(await deleteUser(admin, '')).toMatchObject({ code: 2 })
  expect(await users()).toEqual(['bob', USER])
  const erased = await deleteUser(own, USER, '--json')
  expect([erased.code, JSON.parse(erased.stdout)]).toEqual([0, { user_id: USER }])
  expect(await users()).toEqual(['bob'])
})

// The flags are those of util-linux.
it.skipIf(!script || process.platform !== 'linux')('asks first on a terminal', async () => {
  const { admin, users, env } = await startScene()
  async function typing(keys: string) {
    const command = `'${process.execPath}' dist/cli/main.js delete-user bob`
    const child = spawn(script!, ['-qec', command, '/dev/null'], { env: env(admin) })
    onTestFinished(() => void child.kill())
    const exited = once(child, 'exit')
    let shown = ''
    child.stdout.on('data', (text) => (shown += text))
    await expect.poll(() => shown).toContain('"bob"? It cannot be undone. (y/N)')
    child.stdin.write(keys)
    return (await exited)[0]
  }
  expect([await typing('\r'), await typing('\x03')]).toEqual([130, 130])
  expect(await users()).toContain('bob')
  expect(await typing('y\r')).toBe(0)
  expect(await users()).toEqual([USER])
})
