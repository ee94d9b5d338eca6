/** `npm start`: the demo and the gateway on one port, with the example agents behind them. */
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { fileURLToPath } from 'node:url'
import { serveHttp } from 'paperclip-protocol/agent'
import { createGateway, type GatewayConfig } from 'paperclip-protocol/gateway'
import { parse } from 'yaml'
import { demoServer } from './demo/server.js'
import { agent } from './kline-analyzer/agent.js'
import { findPython } from './python.js'
import { sentimentService } from './sentiment-classifier/service.js'

function quit(message: string): never {
  console.error(message)
  process.exit(1)
}

/** The file's configuration, less one agent. Only a file gets `${NAME}` filled in for it. */
function without(agent: string, file: string): GatewayConfig {
  const config = parse(readFileSync(file, 'utf8'), (key, value) => {
    if (key === agent) return undefined
    if (typeof value !== 'string') return value
    return value.replace(/\$\{(\w+)(?::-)?\}/g, (_, name: string) => process.env[name] ?? '')
  }) as GatewayConfig
  // The paths in an object are relative to the working directory.
  process.chdir(import.meta.dirname)
  return config
}

const port = Number(process.env.PORT || 8000)
if (!Number.isInteger(port) || port < 0 || port > 65535) {
  quit(`PORT is "${process.env.PORT}", but must be a number from 0 to 65535.`)
}

const { MODEL_URL } = process.env
if (MODEL_URL && !(/^https?:\/\//i.test(MODEL_URL) && URL.canParse(MODEL_URL))) {
  quit('MODEL_URL must be the address of a model server, such as http://127.0.0.1:11434/v1.')
}

const analyzer = await serveHttp(agent, { port: 0 })
process.env.KLINE_ANALYZER_URL = analyzer.url
const sentiment = createServer(sentimentService)
await once(sentiment.listen(0, '127.0.0.1'), 'listening')
process.env.SENTIMENT_URL = `http://127.0.0.1:${(sentiment.address() as AddressInfo).port}`
const python = findPython()
if (python.command) process.env.PYTHON = python.command
// A store belongs to one gateway, so each port has its own.
process.env.PAPERCLIP_DB ||= `.paperclip/runs-${port}.db`

const file = fileURLToPath(new URL('paperclip.yaml', import.meta.url))
const config = python.command ? file : without('sales-analyzer-v2', file)
const advice = 'Stop what is using it, or choose another port: PORT=8001 npm start'
const gateway = await createGateway(config).catch((error: Error) => quit(error.message))

const server = createServer({ keepAliveTimeout: 72_000 })

let stopping: Promise<void> | undefined
const stop = () =>
  (stopping ??= gateway
    .close()
    .then(analyzer.close)
    .then(() => [sentiment, server].forEach((each) => each.close().closeAllConnections())))
// Under npm, one Ctrl-C arrives twice: from the terminal, and from npm.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => void stop())

try {
  server.on('request', await demoServer(new URL(await gateway.listen({ port: 0 }))))
  if (!stopping) await once(server.listen(port, '127.0.0.1'), 'listening')
} catch (error) {
  await stop()
  const { code, message } = error as NodeJS.ErrnoException
  quit(code === 'EADDRINUSE' ? `Port ${port} is in use. ${advice}` : message)
}
if (stopping) await stopping.then(() => process.exit())
const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
await gateway.ready()

const paperclip = 'node dist/cli/main.js'
const at = port === 8000 ? '' : ` --url ${url}`
const sales = python.command
  ? `  ${paperclip} call sales-analyzer-v2 analyze_report '{"text":"Product,Q1 2024,Q2 2024\\nLamp,1200,1500"}'${at}\n`
  : ''
if (python.problem) {
  console.log(`
Left out: sales-analyzer-v2, and so the demo's Sales page. It needs Python 3.10 or later, but
${python.problem}. Install one, or name one with PYTHON=/path/to/python, and start again.`)
}
console.log(`
Paperclip is running at ${url}. Ctrl-C stops it.
Open that address for the demo, or ${url}/console for the console.
In another terminal, in this folder, try:

  ${paperclip} agents${at}
  ${paperclip} call documents summarize_document '{"document_id":"MPL-2.0"}'${at}
  ${paperclip} call documents compare_contracts '{"before":{"document_id":"GPL-2.0"},"after":{"document_id":"GPL-3.0"}}'${at}
  ${paperclip} call kline-analyzer analyze_range '{"symbol":"SPX","start_time":"2008-09","end_time":"2009-03"}'${at}
  ${paperclip} call contract-review review_contract '{"document_id":"MPL-2.0"}'${at}
  ${paperclip} call sentiment-classifier classify '{"text":"Not bad at all"}'${at}
${sales}  ${paperclip} runs${at}
`)
