/** Runs the recipes of docs/guides/deploy.md as they are written. */
import { execFileSync } from 'node:child_process'
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { SignJWT } from 'jose'
import { expect, it } from 'vitest'
import { parse } from 'yaml'
import { caller } from '../support/caller.js'
import { tempFolder } from '../support/folder.js'
import { spawnGateway } from '../support/gateway-process.js'
import { startPair } from '../support/gateway.js'
import { checkJournal } from '../support/journal.js'
import { nginx, startNginx } from '../support/nginx.js'
import { findProgram } from '../support/programs.js'
import { hold, rawAgent } from '../support/raw-agent.js'

const page = readFileSync(new URL('../../docs/guides/deploy.md', import.meta.url), 'utf8')
const blocks = [...page.matchAll(/^```\w+\n(.*?)^```/gms)].map((match) => match[1])
const recipe = (word: string) => blocks.find((block) => block.includes(word))!

it.skipIf(!nginx)('the nginx recipe passes streams, large requests and the console', async () => {
  const secret = 's'.repeat(32)
  const config = parse(recipe('trust_proxy').replace('${JWT_SECRET}', secret))
  const { gateway, agent } = await startPair(hold, config)
  const location = recipe('proxy_pass').replace('http://127.0.0.1:8000', gateway.url)
  // Whatever the recipe does not take is refused, but for the probe that startNginx makes.
  const url = await startNginx(gateway.url, `${location} location ~ ^/(?!healthz) { return 418; }`)
  const token = await new SignJWT({ sub: 'ada' })
    .setProtectedHeader({ alg: 'HS256' })
    .setExpirationTime('1h')
    .sign(Buffer.from(secret))

  expect((await caller(url).call()).status).toBe(401)
  const stream = await caller(url, token).stream(
    { input: { text: 'x'.repeat(5_000_000) } },
    { origin: url },
  )
  await stream.until('started')
  agent.attempts[0].emit('delta', { text: 'a' })
  await stream.until('delta')
  agent.attempts[0].complete()
  expect(checkJournal(await stream.all())).toHaveLength(3)
  expect(await (await fetch(`${url}/console`)).text()).toContain('<title>Paperclip console')
  expect((await fetch(`${url}/metrics`)).status).toBe(418)
})

it.skipIf(!findProgram('sqlite3'))('a backup of a live store restores its runs', async () => {
  const cwd = tempFolder()
  const agent = await rawAgent()
  const config = {
    store: { path: join(cwd, '.paperclip/runs.db') },
    agents: { worker: agent.config },
  }
  const gateway = await spawnGateway(config, cwd)
  const before = await gateway.run()
  execFileSync('sh', ['-ec', recipe('VACUUM INTO')], { cwd })
  expect(statSync(join(cwd, 'backup.db')).mode & 0o777).toBe(0o600)
  expect((await gateway.run()).status).toBe(200)

  await gateway.stop('SIGKILL')
  execFileSync('sh', ['-ec', recipe('cp backup.db')], { cwd })
  const restored = await gateway.successor()
  expect(await restored.list()).toEqual([before.id])
  expect(await restored.journal(before.id)).toEqual(before.events)
})
