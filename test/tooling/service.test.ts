import { spawnSync } from 'node:child_process'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, it, onTestFinished } from 'vitest'
import { systemdUnit } from '../../src/tooling/service/systemd.js'
import { node } from '../cli/command.js'
import { tempFolder } from '../support/folder.js'
import { findProgram } from '../support/programs.js'

const main = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))
const analyze = findProgram('systemd-analyze')
const ODD = 'my 100%n $HOME ${USER} "app" \\'

function project(config = '', name = ODD) {
  const cwd = join(tempFolder(), name)
  mkdirSync(cwd)
  writeFileSync(join(cwd, 'paperclip.yaml'), config)
  return { cwd, service: (...args: string[]) => node([main, 'service', ...args], { cwd }).done }
}

/** The unit as systemd has read it. */
function verified(unit: string): string {
  const file = join(tempFolder(), 'paperclip.service')
  writeFileSync(file, unit)
  const verify = (env = {}) => spawnSync(analyze!, ['verify', file], { encoding: 'utf8', env })
  expect(verify()).toMatchObject({ status: 0, stderr: '' })
  return verify({ SYSTEMD_LOG_LEVEL: 'debug' }).stdout
}

it.skipIf(!analyze)('systemd accepts the unit, and reads its paths as text', async () => {
  const { cwd, service } = project(
    'paperclip: { shutdown_grace_ms: 30500 }\nauth: { jwt: { secret: "${NOT_SET_HERE}" } }',
  )
  const { stdout } = await service('systemd')
  const read = verified(stdout)
  expect(read).toContain(`WorkingDirectory: ${cwd}\n`)
  expect(read).toContain('TimeoutStopSec: 46s')
  expect(read).toContain('KillMode: mixed')
  expect(read).toMatch(/ExecReload:\s+Command Line: \/bin\/kill -HUP /)
  expect(stdout).toContain('/my 100%%n $$HOME $${USER} \\"app\\" \\\\/paperclip.yaml"')
})

it.skipIf(!analyze)('systemd finds a Node whose path has a space, % and $', () => {
  const path = join(tempFolder(), 'no de %n $HOME')
  symlinkSync(process.execPath, path)
  const service = { name: 'a', user: 'root', directory: '/', script: main, args: [], stopMs: 1 }
  expect(verified(systemdUnit({ ...service, node: path, path }))).toContain(`PATH=${path}\n`)
})

it("the unit's command serves, reloads on SIGHUP and stops cleanly", async () => {
  const { stdout } = await project('', 'plain').service('systemd', '--port', '0')
  const [program, ...args] = /^ExecStart=(.*)/m
    .exec(stdout)![1]
    .match(/".*?"/g)!
    .map((word) => JSON.parse(word))
  expect(program).toBe(process.execPath)
  const { child, output, done } = node(args)
  onTestFinished(() => void child.kill('SIGKILL'))
  await expect.poll(() => output.stdout + output.stderr).toContain('listening')
  child.kill('SIGHUP')
  await expect.poll(() => output.stdout).toContain('agents reloaded')
  child.kill('SIGTERM')
  expect((await done).code).toBe(0)
})

it('gives pm2 each argument apart, and time to stop', async () => {
  const { cwd, service } = project()
  const { stdout } = await service('pm2', '--name', 'edge', '--host', '::1')
  const [app] = JSON.parse(stdout).apps
  expect(app).toMatchObject({ name: 'edge', kill_timeout: 25_000, treekill: false })
  expect(app.args).toEqual(['serve', '--config', join(cwd, 'paperclip.yaml'), '--host', '::1'])
  expect(join(app.cwd, app.script)).toBe(main)
})

it.each([
  [['upstart'], '', ODD, 'systemd, pm2'],
  [['systemd', '--name', 'a b'], '', ODD, 'Use letters'],
  [['systemd', '--config', 'none.yaml'], '', ODD, 'no such file'],
  [['systemd'], 'paperclip: { shutdown_grace_ms: soon }', ODD, 'line 1'],
  [['systemd'], '', 'two\nlines', 'control character'],
])('refuses %j with %j in %j', async (args, config, name, message) => {
  const { code, stdout, stderr } = await project(config, name).service(...args)
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' })
  expect(stderr).toContain(message)
})
