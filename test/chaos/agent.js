// An SDK agent that records each start of a handler. Usage: agent.js NAME STARTS_FILE
import { appendFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { defineContract } from 'paperclip-protocol'
import { createAgent, serveHttp, serveStdio } from 'paperclip-protocol/agent'
import { z } from 'zod'

const [name, startsFile] = process.argv.slice(2)

const contract = defineContract({
  agent_id: name,
  version: '1.0.0',
  resumable: name === 'resumable',
  actions: { read: { idempotent: true }, charge: { idempotent: false } },
})

const handler = (action) => async (input, run) => {
  const { key, deltas, pause_ms, ask, child } = input
  const start = { id: run.id, attempt: run.attempt, key, agent: name, action, pid: process.pid }
  appendFileSync(startsFile, `${JSON.stringify(start)}\n`)

  for (let n = 1; n <= deltas; n++) {
    run.delta(`${n} `)
    await sleep(pause_ms, undefined, { signal: run.signal })
    if (n !== 2) continue
    if (ask) run.delta(await run.ask('Which word?', z.string()))
    if (child) await run.call(child.agent_id, child.action, child.input).catch(allowLostChild)
  }
  return { key }
}

/** A child may be lost with its agent. Any other error fails the parent, and so the check. */
function allowLostChild(error) {
  if (error.code !== 'interrupted' && error.code !== 'agent_unreachable') throw error
}

const agent = createAgent(contract, { read: handler('read'), charge: handler('charge') })
if (name === 'stdio') serveStdio(agent)
else console.log(JSON.stringify({ msg: 'listening', ...(await serveHttp(agent, { port: 0 })) }))
