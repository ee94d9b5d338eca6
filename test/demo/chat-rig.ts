import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createGateway } from 'paperclip-protocol/gateway'
import { demoServer } from '../../examples/demo/server.js'
import { caller } from '../support/caller.js'
import { freePort } from '../support/free-port.js'
import { withTestDefaults } from '../support/gateway.js'
import { scriptedModel } from './scripted-model.js'

/** The demo and a gateway, with the support agent in a process of its own, on a scripted model. */
export async function startChatDemo() {
  const folder = mkdtempSync(join(tmpdir(), 'paperclip-chat-'))
  const [PID, LOG] = [join(folder, 'pid'), join(folder, 'log')]
  const model = await scriptedModel()
  const script = 'echo $$ > "$PID"; exec node --import tsx examples/support/main.ts 2>> "$LOG"'
  const env = { PID, LOG, MODEL_URL: model.url, MODEL: 'scripted', MODEL_API_KEY: 'test-key' }
  const agents = { support: { type: 'stdio', command: ['sh', '-c', script], env } }
  const gateway = await createGateway(withTestDefaults({ agents }, folder), { log: { write() {} } })
  const app = await demoServer(new URL(await gateway.listen({ port: 0 })))
  const port = await freePort()
  const site = app.listen(port, '127.0.0.1')
  await Promise.all([once(site, 'listening'), gateway.ready()])

  return {
    url: `http://127.0.0.1:${port}/`,
    call: caller(`http://127.0.0.1:${port}`).call,
    model,
    /** The shop writes a line for each tool that runs. */
    toolRuns: () => readFileSync(LOG, 'utf8').match(/^.* order \d+$/gm) ?? [],
    forget() {
      model.requests.length = 0
      writeFileSync(LOG, '')
    },
    killAgent: () => process.kill(Number(readFileSync(PID, 'utf8')), 'SIGKILL'),
    disconnect: () => site.close().closeAllConnections(),
    reconnect: () => once(site.listen(port, '127.0.0.1'), 'listening'),
    async close() {
      site.close().closeAllConnections()
      model.close()
      await gateway.close()
      rmSync(folder, { recursive: true })
    },
  }
}
