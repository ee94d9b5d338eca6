import { loadConfig, type LoadedConfig } from '../../gateway/config/load.js'
import { messageOf } from '../../protocol/failures.js'
import { clip } from '../../protocol/json.js'
import { checkAgent } from './agent.js'
import { failed, ok, type Check } from './check.js'
import { checkEdges } from './edges.js'
import { checkAuth, checkGateway } from './gateway.js'
import { checkNode } from './node.js'
import { redactor } from './secrets.js'
import { checkStore } from './store.js'
import { checkUploads } from './uploads.js'

const MAX_MESSAGE = 4_000
const MAX_OUTPUT_LINE = 300

export interface Examination {
  config: string
  port?: number
  host?: string
  /** How long the agents have, which are all checked at once. */
  timeoutMs: number
  /** Cuts the agents' checks short. */
  signal: AbortSignal
}

/** Checks every layer, from Node to each agent's back end. Changes nothing, and runs no action. */
export async function diagnose(examination: Examination): Promise<Check[]> {
  const { config: file, port, host, timeoutMs, signal } = examination
  const node = checkNode()
  let config: LoadedConfig
  try {
    config = loadConfig(file)
  } catch (error) {
    const fix = 'Mend that, or name another file with --config.'
    return [node, ...fitToShow([failed('configuration', messageOf(error), fix)])]
  }
  const { server } = config
  config = {
    ...config,
    server: { ...server, port: port ?? server.port, host: host ?? server.host },
  }

  const ids = Object.keys(config.agents)
  const read = ok('configuration', `${file} has ${ids.length} agent${ids.length === 1 ? '' : 's'}.`)
  const store = await checkStore(config)
  const [auth, gateway, uploads, edges, ...agents] = await Promise.all([
    checkAuth(config),
    checkGateway(config, store.held),
    checkUploads(config, timeoutMs),
    checkEdges(config),
    ...ids.map((id) => withDeadline(timeoutMs, signal, (own) => checkAgent(id, config, own))),
  ])
  const quoting = fitToShow([...uploads, ...edges, ...agents.flat()], config)
  return [node, read, ...auth, ...store.checks, ...gateway, ...quoting]
}

async function withDeadline<Value>(
  ms: number,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  // Not AbortSignal.timeout, which may be collected unfired when only `any` refers to it.
  const deadline = new AbortController()
  const timer = setTimeout(() => deadline.abort(), ms)
  return work(AbortSignal.any([signal, deadline.signal])).finally(() => clearTimeout(timer))
}

/** For checks that quote what others wrote. */
function fitToShow(checks: Check[], config?: LoadedConfig): Check[] {
  const redact = redactor(config)
  return checks.map((check) => ({
    ...check,
    message: clip(redact(check.message), MAX_MESSAGE),
    output: check.output?.map((line) => clip(redact(line), MAX_OUTPUT_LINE)),
  }))
}
