import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import express from 'express'
import { serveHttp } from 'paperclip-protocol/agent'
import { onTestFinished } from 'vitest'
import { agent as clauseRisks } from '../../examples/clause-risks/agent.js'
import { agent as contractReview } from '../../examples/contract-review/agent.js'
import { demoServer } from '../../examples/demo/server.js'
import { agent as documents } from '../../examples/documents/agent.js'
import { agent as klineAnalyzer } from '../../examples/kline-analyzer/agent.js'
import { spawnGateway } from '../support/gateway-process.js'
import { serve } from '../support/servers.js'

const upstream = new URL('http://127.0.0.1')
let demo: ReturnType<typeof demoServer> | undefined

/** The demo, a gateway in a process of its own, and the example agents over HTTP. */
export async function startDemo(prefix = '', moreAgents = {}) {
  const http = async (agent: Parameters<typeof serveHttp>[0]) => {
    const { url, close } = await serveHttp(agent, { port: 0 })
    onTestFinished(close)
    return { type: 'http' as const, url }
  }
  const valve = await startValve((await http(documents)).url)
  const gateway = await spawnGateway({
    agents: {
      documents: { type: 'http', url: valve.url },
      'kline-analyzer': await http(klineAnalyzer),
      'clause-risks': await http(clauseRisks),
      'contract-review': {
        ...(await http(contractReview)),
        may_call: ['documents', 'clause-risks'],
      },
      ...moreAgents,
    },
  })
  upstream.href = gateway.url
  const site = await serve(express().use(prefix || '/', await (demo ??= demoServer(upstream))))
  return {
    url: `${site}${prefix}/`,
    valve,
    runs: async () => (await (await fetch(`${upstream}api/paperclip/runs`)).json()).runs as any[],
    kill: () => gateway.stop('SIGKILL'),
    restart: async () => void (upstream.href = (await gateway.successor()).url),
  }
}

/** Stands before an agent. While shut, it holds each stream after its first piece of text. */
async function startValve(agent: string) {
  let opened = Promise.resolve()
  const requests: any[] = []
  const url = await serve(async (request, response) => {
    const body = await text(request)
    const { type, payload } = JSON.parse(body)
    if (type === 'request') requests.push(payload)
    try {
      const reply = await fetch(agent, {
        method: 'POST',
        body,
        headers: { 'content-type': 'application/json' },
      })
      response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type') ?? '' })
      const input = Readable.from(reply.body ?? [], { objectMode: false })
      for await (const line of createInterface({ input })) {
        for (const message of line ? [JSON.parse(line)].flat() : []) {
          response.write(`${JSON.stringify(message)}\n`)
          if (message.payload.event === 'delta') await opened
        }
      }
      response.end()
    } catch {
      response.destroy()
    }
  })
  const valve = {
    url,
    requests,
    open() {},
    shut: () => void (opened = new Promise((resolve) => (valve.open = resolve))),
  }
  return valve
}
