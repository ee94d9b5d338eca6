import { serveHttp } from 'paperclip-protocol/agent'
import { agent } from './agent.js'

const { url, close } = await serveHttp(agent, { port: Number(process.env.PORT || 9000) })
console.log(`kline-analyzer is listening at ${url}`)
process.once('SIGTERM', () => void close({ grace_ms: 20_000 }))
