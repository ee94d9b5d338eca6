// A durable agent as a process. Each body notes that it ran, and `slow` waits for a file.
import { appendFileSync, existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises'
import { createAgent, serveHttp, serveStdio } from '../../dist/agent/index.js'

const [folder, port] = process.argv.slice(2)
const contract = { agent_id: 'worker', version: '1', actions: { work: { durable: true } } }

const agent = createAgent(contract, {
  async work(_input, run) {
    const step = (name, wait) =>
      run.step(name, async ({ key }) => {
        run.delta(`${name} `)
        appendFileSync(join(folder, 'ran'), `${name} ${key} ${process.pid}\n`)
        while (wait && !existsSync(join(folder, 'go'))) await delay(5)
        // A signal that was sent before the file was made is heard before the step ends.
        if (wait) await nextTurn()
      })
    run.delta('begin ')
    await step('first')
    run.delta('between ')
    await step('slow', true)
    await step('last')
    run.delta('end')
  },
})

if (port === undefined) {
  serveStdio(agent)
  process.stdin.on('data', (chunk) => {
    if (chunk.includes('"type":"park"')) writeFileSync(join(folder, 'asked-to-park'), '')
  })
} else {
  const { url, close } = await serveHttp(agent, { port: Number(port) })
  process.once('SIGTERM', () => void close({ grace_ms: 20_000 }))
  console.log(url)
}
