// A flat agent, and an MCP server, that reports progress as fast as its pipe takes it.
import { once } from 'node:events'
import { appendFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const replies = JSON.parse(process.env.REPLIES)

async function flood({ pieces, size }, lineOf) {
  for (let n = 0; n < pieces; n++) {
    const line = JSON.stringify(lineOf(String(n).padEnd(size), n))
    appendFileSync(process.env.PROGRESS, '.')
    if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain')
  }
}

async function answer({ id, method, params, payload }) {
  if (payload) {
    await flood(payload, (message) => ({ type: 'progress', payload: { message } }))
    return console.log('{"type":"result","payload":{}}')
  }
  if (method === 'tools/call') {
    await flood(params.arguments, (message, progress) => ({
      jsonrpc: '2.0',
      method: 'notifications/progress',
      params: { progressToken: params._meta.progressToken, progress, message },
    }))
  }
  if (id !== undefined) console.log(replies[method].replace('"$ID"', JSON.stringify(id)))
}

for await (const line of createInterface({ input: process.stdin })) void answer(JSON.parse(line))
process.exit()
