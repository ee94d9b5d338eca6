// Plays the scripts of plan.ts, and notes each step in a ledger. Usage: agent.js NAME FOLDER
import { randomUUID } from 'node:crypto'
import { appendFileSync, constants, openSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { defineContract } from 'paperclip-protocol'
import { createAgent, serveHttp, serveStdio } from 'paperclip-protocol/agent'
import { z } from 'zod'

const [agent_id, folder] = process.argv.slice(2)
const ledger = openSync(join(folder, 'ledger.ndjson'), constants.O_WRONLY | constants.O_APPEND)
/** About every other process is a new version of the code. */
const version = process.pid % 2
let hasWorked = false

async function play({ key, parts }, run) {
  if (!hasWorked) appendFileSync(join(folder, `${agent_id}.pids`), `${process.pid}\n`)
  hasWorked = true
  const results = {}
  const say = (name, word) => run.delta(`${name}:${word} `)
  const note = (entry) =>
    writeSync(ledger, `${JSON.stringify({ key, attempt: run.attempt, ...entry })}\n`)

  async function step(name, { kind, ms }) {
    let token
    async function body({ key: step_key, signal }) {
      token = randomUUID()
      note({ what: 'began', name, token, step_key, once: kind === 'once' })
      say(name, 1)
      await sleep(ms, undefined, { signal })
      say(name, 2)
      if (kind === 'throws') throw new Error('On purpose.')
      return token
    }
    try {
      results[name] = await run.step(name, body, { once: kind === 'once' })
      if (token) note({ what: 'given', name, token })
    } catch (error) {
      if (error.code === 'step_interrupted') results[name] = 'interrupted'
      else if (error.message === 'On purpose.') results[name] = 'caught'
      else throw error
      say(name, results[name])
    }
  }

  for (const [index, part] of parts.entries()) {
    const [name, { kind, child }] = [String(index), part]
    if (kind === 'text') say(name, 'text')
    else if (kind === 'parallel') await Promise.all([...'abc'].map((to) => step(name + to, part)))
    else if (kind === 'renamed') await run.step(`${name}-v${version}`, () => version)
    else if (kind === 'sleep') await run.sleep(name, part.ms)
    else if (kind === 'ask')
      say(name, (results[name] = await run.ask(`${key}/${name}`, z.string())))
    else if (kind === 'call') {
      say(name, (await run.call(child.agent_id, child.action, child.input)).data.key)
    } else await step(name, part)
  }
  return { key, results }
}

const contract = defineContract({
  agent_id,
  version: '1.0.0',
  actions: { play: { durable: true } },
})
const agent = createAgent(contract, { play }, { park_after_ms: 100 })
if (agent_id.endsWith('stdio')) serveStdio(agent)
else {
  const server = await serveHttp(agent, { port: 0 })
  process.once('SIGTERM', () => server.close({ grace_ms: 5_000 }).then(() => process.exit()))
  console.log(JSON.stringify({ msg: 'listening', url: server.url }))
}
