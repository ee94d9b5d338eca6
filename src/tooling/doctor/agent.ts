/** Walks one agent's layers, over a back end of the doctor's own. It sends no request. */
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import type { AgentConfig } from '../../gateway/backends/index.js'
import { agentSpecs } from '../../gateway/config/agent-specs.js'
import type { LoadedConfig } from '../../gateway/config/load.js'
import { createLog } from '../../gateway/log.js'
import type { Backend } from '../../gateway/backends/backend.js'
import { CompiledContract } from '../../protocol/compiled-contract.js'
import { messageOf } from '../../protocol/failures.js'
import { isObject } from '../../protocol/json.js'
import { failed, ok, type Check } from './check.js'
import { faultOf, NoAnswer, placeOf } from './faults.js'
import { checkModel } from './model.js'

const OUTPUT_LINES = 12
/** An older child says nothing until it is asked to work, so it passes by living this long. */
const SURVIVE_MS = 1_500

interface Patient {
  id: string
  agent: AgentConfig
  config: LoadedConfig
  backend: Backend
  /** Rejects once the agent's process has ended, or the time is up. */
  inTime: <Value>(work: Promise<Value>) => Promise<Value>
  signal: AbortSignal
}

/** Ends at the first broken layer, or when `signal` aborts. Any child is gone by then. */
export async function checkAgent(
  id: string,
  config: LoadedConfig,
  signal: AbortSignal,
): Promise<Check[]> {
  const agent = config.agents[id]!
  const output: string[] = []
  let lastWarning = ''
  const write = (line: string): void => {
    const { msg, stream } = JSON.parse(line) as { msg: string; stream?: string }
    if (!stream) lastWarning = msg
    else if (output.push(msg) > OUTPUT_LINES) output.shift()
  }
  const log = createLog('info', { write })
  const specs = agentSpecs(config, config.paperclip.max_message_bytes, log)

  let giveUp: (error: Error) => void
  const over = new Promise<never>((_, reject) => (giveUp = reject))
  over.catch(() => {})
  void once(signal, 'abort').then(() => giveUp(new NoAnswer()))
  // The supervisor logs why a child ended, and then reports it lost.
  const backend = specs
    .find((spec) => spec.id === id)!
    .connect(() => giveUp(new Error(lastWarning)))
  const inTime: Patient['inTime'] = (work) => Promise.race([work, over])

  const checks: Check[] = []
  try {
    for await (const check of layers({ id, agent, config, backend, inTime, signal })) {
      checks.push(check)
      if (check.status === 'failed') break
    }
  } catch (error) {
    const fault = faultOf(signal.aborted ? new NoAnswer() : error, agent, config.directory)
    // A fault that shows late overrules what its layer, and those after it, seemed to be.
    const at = checks.findIndex(({ layer }) => layer === fault.layer)
    if (at >= 0) checks.length = at
    // Given a contract, the gateway calls an HTTP agent that cannot describe itself.
    const harmless = agent.type === 'http' && fault.layer === 'contract' && config.contracts.has(id)
    checks.push({
      ...fault,
      ...(harmless && { status: 'warning' }),
      ...(output.length > 0 && { output: [...output] }),
    })
  } finally {
    await backend.close()
  }
  return checks.map((check) => ({ agent_id: id, ...check }))
}

async function* layers(patient: Patient): AsyncGenerator<Check> {
  const { agent, backend, inTime, signal } = patient
  const isNative = 'protocol' in agent && agent.protocol === '1.2'
  const [described, ms] = await timed(patient)
  if (agent.type === 'stdio' && !isNative) {
    await inTime(sleep(SURVIVE_MS, undefined, { signal }))
    yield ok('reachability', `${placeOf(agent)} started, and kept running.`)
  } else {
    const verb = 'command' in agent ? 'started' : 'was reached'
    yield ok('reachability', `${placeOf(agent)} ${verb} in ${ms} ms.`)
  }
  yield checkContract(patient, described ?? backend.contract)
  if (isNative) yield await checkResponseTime(patient)
  if (agent.type === 'openai') yield await inTime(checkModel(agent, signal))
  if (agent.type === 'openclaw') yield ok('back_end', 'OpenClaw accepts the token.')
}

async function timed({ backend, inTime }: Patient): Promise<[described: unknown, ms: number]> {
  const began = performance.now()
  if (backend.vet) await inTime(backend.vet())
  const described = await inTime(backend.describe())
  return [described, Math.ceil(performance.now() - began)]
}

function checkContract({ id, agent, config }: Patient, described: unknown): Check {
  const configured = config.contracts.get(id)
  let own: CompiledContract | undefined
  try {
    // The name in the configuration wins over the contract's own.
    const source = isObject(described) ? { ...described, agent_id: id } : described
    if (described !== undefined) own = new CompiledContract(source)
  } catch (error) {
    const message = `Its contract is not usable: ${messageOf(error).replace(/\.$/, '')}.`
    if (!configured) return failed('contract', message, 'Mend that part of it in the agent.')
  }
  const contract = configured ?? own
  if (!contract) return ok('contract', 'It has none, so any action and input is passed on.')

  const actions = Object.keys(contract.json.actions)
  // A model server chats under whatever name the action has.
  const lacking = agent.type === 'openai' ? [] : actions.filter((name) => own && !own.action(name))
  if (lacking.length > 0) {
    const message = `The configured contract has actions that the agent lacks: ${lacking.join(', ')}.`
    return failed('contract', message, 'Update the agent, or its contract setting.')
  }
  return ok('contract', `Version ${contract.json.version}: ${actions.join(', ') || 'no actions'}.`)
}

/** A warm `describe` stands in for the handshake, which only a request would bring. */
async function checkResponseTime(patient: Patient): Promise<Check> {
  const { agent, config } = patient
  const limit = agent.handshake_timeout_ms ?? config.paperclip.handshake_timeout_ms
  let [, ms] = await timed(patient)
  if (ms > limit) ms = Math.min(ms, (await timed(patient))[1])
  const message = `It answers in ${ms} ms, and has ${limit} ms for a handshake.`
  if (ms <= limit) return ok('response_time', message)
  const fix = 'Raise its handshake_timeout_ms, or find what keeps it busy.'
  return failed('response_time', message, fix)
}
