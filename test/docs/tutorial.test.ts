/** Follows the tutorial block by block, in one shell, with the packed package and a scripted model. */
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  appendFileSync,
  cpSync,
  mkdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, it, onTestFinished } from 'vitest'
import { call, modelServer } from '../agent/ai-sdk/model-server.js'
import { tempFolder } from '../support/folder.js'
import { freePort } from '../support/free-port.js'
import { blocksOf, ROOT } from './manual.js'

const RUN_ID = /paperclip answer (pc-[\w-]+)/g
const SLOW = { timeout: 60_000 }
const read = (...path: string[]) => readFileSync(join(...path), 'utf8')

/** Packs the last build. The copy has no scripts, or `npm pack` would build again. */
async function pack(destination: string, env: NodeJS.ProcessEnv) {
  const cwd = tempFolder()
  const manifest = { ...JSON.parse(read(ROOT, 'package.json')), scripts: {} }
  for (const name of manifest.files.filter((name: string) => !name.includes('*'))) {
    cpSync(join(ROOT, name), join(cwd, name), { recursive: true })
  }
  writeFileSync(join(cwd, 'package.json'), JSON.stringify(manifest))
  await promisify(execFile)('npm', ['pack', '--silent', '--pack-destination', destination], {
    cwd,
    env,
  })
}

/** Unpacks the tarball, and takes the rest from this repository. test/package does real installs. */
function inPlaceOfInstall(_line: string, tarball: string, others: string): string {
  for (const [, name, major] of others.matchAll(/(\S+)@(\d+)/g)) {
    const { version } = JSON.parse(read(ROOT, 'node_modules', name, 'package.json'))
    expect(version.split('.')[0], name).toBe(major)
  }
  return `mkdir -p node_modules/.bin node_modules/paperclip-protocol
    tar -xzf ${tarball} -C node_modules/paperclip-protocol --strip-components 1
    chmod +x node_modules/paperclip-protocol/dist/cli/main.js
    ln -s ../paperclip-protocol/dist/cli/main.js node_modules/.bin/paperclip
    ln -s ../../../../node_modules/.bin/jiti node_modules/.bin/jiti`
}

/** What systemd would do: the unit's command, with the variables of its file and no others. */
function inPlaceOfSystemd(project: string): string {
  const unit = read(project, 'paperclip.service')
  expect(unit).toMatch(/^EnvironmentFile=-?\/etc\/paperclip\/paperclip.env$/m)
  const [, command] = /^ExecStart=(.*)/m.exec(unit)!
  return `env -i PATH="$PATH" $(cat paperclip.env) ${command} >> gateway.log 2>&1 &`
}

function openShell(cwd: string, env: NodeJS.ProcessEnv) {
  // In a process group of its own, so that its background jobs end with it.
  const bash = spawn('bash', { cwd, env, detached: true })
  const exited = once(bash, 'exit')
  onTestFinished(async () => void (process.kill(-bash.pid!, 'SIGKILL'), await exited))
  const shell = {
    /** What has been printed since the last command began. */
    output: '',
    async run(commands: string) {
      shell.output = ''
      bash.stdin.write(`{\n${commands}\n} < /dev/null; echo "[exit $?]"\n`)
      await expect.poll(() => shell.output, SLOW).toMatch(/\[exit \d+\]/)
      expect(shell.output, commands).toContain('[exit 0]')
    },
  }
  for (const stream of [bash.stdout, bash.stderr])
    stream.on('data', (text) => (shell.output += text))
  return shell
}

it('leads from an empty folder to a deployed agent', { timeout: 240_000 }, async () => {
  const model = await modelServer()
  onTestFinished(model.close)
  model.script(
    ['Hello, Ada.'],
    ['Your name is Ada.'],
    [call('find_order', { order: 7 })],
    ['Order 7 was lost in the post.'],
    [call('refund_order', { order: 7 }, 'call_1')],
    ['I have refunded order 7.'],
    [call('refund_order', { order: 8 })],
    ['I have refunded order 8.'],
    ['Order 8.'],
  )
  const [outer, port] = [tempFolder(), await freePort()]
  const [home, project] = [join(outer, 'home'), join(outer, 'home/shop')]
  const url = `http://127.0.0.1:${port}`
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    MODEL_URL: model.url,
    PAPERCLIP_URL: url,
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  } as unknown as NodeJS.ProcessEnv
  mkdirSync(home)
  symlinkSync(join(ROOT, 'node_modules'), join(outer, 'node_modules'))
  await pack(home, env)

  const shell = openShell(home, env)
  const log = () => read(project, 'gateway.log')
  const readiness = () => fetch(`${url}/readyz`).then(({ status }) => status, log)
  const reloads = () => log().match(/reloaded/gi)?.length ?? 0
  let [runId, started] = ['', false]

  async function type(code: string) {
    const commands = code.startsWith('sudo')
      ? inPlaceOfSystemd(project)
      : code.replace(/^npm install (\S+) (.*)/m, inPlaceOfInstall).replace('RUN_ID', runId)
    await shell.run(commands)
    if (!commands.includes('>> gateway.log')) return
    await expect.poll(readiness, SLOW).toBe(200)
    started = true
  }

  async function save(file: string, code: string) {
    const before = started ? reloads() : 0
    const own = `server: { port: ${port} }\npaperclip: { handshake_timeout_ms: 20000 }\n`
    writeFileSync(join(project, file), file === 'paperclip.yaml' ? own + code : code)
    if (started) await expect.poll(reloads, SLOW).toBeGreaterThan(before)
  }

  async function see(text: string) {
    const shown = () => shell.output.replace(RUN_ID, 'paperclip answer RUN_ID')
    await expect.poll(shown, SLOW).toContain(text.trim())
    runId = [...shell.output.matchAll(RUN_ID)].at(-1)?.[1] ?? runId
  }

  for (const { language, file, code } of blocksOf('docs/tutorial.md')) {
    if (file) await save(file, code)
    else if (language === 'yaml') appendFileSync(join(project, 'paperclip.yaml'), code)
    else if (language === 'sh') await type(code)
    else await see(code)
  }

  expect(read(project, 'refunds.txt')).toBe('Refunded order 7\nRefunded order 8\n')
  const sent = model.requests.map(({ messages }) => JSON.stringify(messages))
  expect(sent).toHaveLength(9)
  expect(sent[1]).toContain('Hello, I am Ada.')
  expect(sent[3]).toContain('lost in the post')
  expect(sent[8]).toContain('I have refunded order 8.')
  expect(sent[8]).not.toContain('order 7')
})
