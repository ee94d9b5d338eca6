// An SDK agent that records each start of a handler. Usage: agent.js NAME STARTS_FILE
import { appendFileSync } from 'node:fs'
import { buffer } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { defineContract, file } from 'paperclip-protocol'
import { createAgent, serveHttp, serveStdio } from 'paperclip-protocol/agent'
import { z } from 'zod'

const [name, startsFile] = process.argv.slice(2)

const withFile = z.looseObject({ file: file().optional() })
const schemas = { input: withFile, output: withFile }

const contract = defineContract({
  agent_id: name,
  version: '1.0.0',
  resumable: name === 'resumable',
  actions: { read: { ...schemas, idempotent: true }, charge: { ...schemas, idempotent: false } },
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
  return input.file ? { key, file: await copy(input.file, run) } : { key }
}

/** A transfer may break with its gateway. A file that is gone fails the run, and so the check. */
async function copy(original, run) {
  for (;;) {
    try {
      return await run.save('copy', await buffer((await run.open(original)).body))
    } catch (error) {
      if (error.code === 'invalid_payload') throw error
    }
    await sleep(100, undefined, { signal: run.signal })
  }
}

/** A child may be lost with its agent. Any other error fails the parent, and so the check. */
function allowLostChild(error) {
  if (error.code !== 'interrupted' && error.code !== 'agent_unreachable') throw error
}

const agent = createAgent(contract, { read: handler('read'), charge: handler('charge') })
if (name === 'stdio') serveStdio(agent)
else console.log(JSON.stringify({ msg: 'listening', ...(await serveHttp(agent, { port: 0 })) }))
