import { serveHttp, serveStdio } from '../../src/agent/index.js'
import { fixture } from './fixture.js'

const { agent } = fixture({ max_message_bytes: Number(process.argv[3] ?? 10_000) })
if (process.argv[2] === 'http') {
  console.log((await serveHttp(agent, { port: 0 })).url)
} else {
  process.stdout.write('Loading the model… ')
  // Like a connection pool, this would keep the process alive for ever.
  setInterval(() => {}, 1000)
  serveStdio(agent)
}
