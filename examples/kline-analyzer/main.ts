import { serveHttp } from 'paperclip-protocol/agent'
import { agent } from './agent.js'

const { url } = await serveHttp(agent, { port: Number(process.env.PORT || 9000) })
console.log(`kline-analyzer is listening at ${url}`)
