/** Tests an agent against the protocol, by playing its gateway. */
import type { CommandSettings } from '../../gateway/backends/child-process.js'
import { createLog } from '../../gateway/log.js'
import { CompiledContract } from '../../protocol/compiled-contract.js'
import { messageOf } from '../../protocol/failures.js'
import { clip } from '../../protocol/json.js'
import { DEFAULT_MAX_MESSAGE_BYTES } from '../../protocol/limits.js'
import { envelope } from '../../protocol/messages.js'
import { keepsToOnce, parksWhileWaiting, replays, waitsForAck } from './durable.js'
import { firstRun } from './first-run.js'
import { HttpWire, type HttpTarget } from './http-wire.js'
import { noGateway } from './no-gateway.js'
import * as refusals from './refusals.js'
import { DURABLE_RULES, Findings, type Result } from './report.js'
import { reattaches, runsSeveral, stopsOnCancel, takesRetry } from './runs.js'
import { CheckContext } from './check-context.js'
import { StdioWire } from './stdio-wire.js'
import { createSubject, DEFAULT_TIMEOUT_MS, type Settings } from './subject.js'
import type { Wire } from './wire.js'

const LOG_LINES = 20

export type Target = HttpTarget | CommandSettings

export interface Report {
  ok: boolean
  results: Result[]
  /** The last lines of a child's stderr. */
  log: string[]
}

/** When this settles, in any way, the runs are cancelled and the child has gone. */
export async function checkConformance(target: Target, settings: Settings): Promise<Report> {
  const log: string[] = []
  function write(line: string): void {
    const { msg } = JSON.parse(line) as { msg: string }
    if (log.push(clip(msg, 500)) > LOG_LINES) log.shift()
  }
  const host = {
    log: createLog('info', { write }),
    maxMessageBytes: DEFAULT_MAX_MESSAGE_BYTES,
    directory: process.cwd(),
    lost() {},
  }
  const findings = new Findings()
  const gateway = await noGateway()
  let wire: Wire | undefined
  try {
    const startMs = settings.timeoutMs ?? DEFAULT_TIMEOUT_MS
    wire = 'url' in target ? new HttpWire(target, host) : new StdioWire(target, host, startMs)
    const contract = await describe(wire, findings, settings.signal)
    if (contract) {
      await tryRules(
        new CheckContext(await createSubject(wire, contract, gateway.url, settings), findings),
      )
    }
  } finally {
    gateway.close()
    await wire?.close()
  }
  return { ok: !findings.failed, results: findings.list(), log }
}

async function describe(wire: Wire, findings: Findings, signal?: AbortSignal) {
  let payload: unknown
  try {
    signal?.throwIfAborted()
    const aborted = new Promise((_, reject) => signal?.addEventListener('abort', reject))
    payload = await Promise.race([wire.describe(), aborted])
    const contract = new CompiledContract(payload)
    findings.pass('describe', `${contract.json.agent_id} ${contract.json.version}`)
    return contract
  } catch (error) {
    signal?.throwIfAborted()
    findings.fail({
      rule: 'describe',
      what: `gave no valid contract: ${messageOf(error)}`,
      sent: envelope('describe', {}),
      frame: payload === undefined ? (error as Error).cause : envelope('contract', payload),
    })
    return undefined
  }
}

async function tryRules(checking: CheckContext): Promise<void> {
  const { findings, subject } = checking
  const { wire } = subject
  if (!subject.resumable) {
    const why = wire.reattaches ? 'The agent is not resumable.' : 'For HTTP only.'
    for (const rule of ['heartbeat', 'reattach', 'reattach-unknown'] as const) {
      findings.skip(rule, why)
    }
  }
  if (!subject.durable) {
    for (const rule of DURABLE_RULES) findings.skip(rule, 'The action is not durable.')
  }
  const first = await firstRun(checking).finally(() => checking.tidy())
  const { judge, fault } = first.trial
  // Each further request would only show the same fault again.
  if (!judge.handshake) return
  for (const check of [
    refusals.refusesBadInput,
    refusals.refusesUnknownAction,
    refusals.refusesUnknownVersion,
    refusals.refusesBadToken,
    ...(fault ? [] : [takesRetry, runsSeveral, stopsOnCancel, reattaches]),
    refusals.remembersEarlyCancel,
    refusals.refusesUnknownResume,
    refusals.refusesPlainRequest,
    ...(fault || !subject.durable ? [] : [waitsForAck, replays, keepsToOnce, parksWhileWaiting]),
  ]) {
    if (wire.gone) break
    await check(checking, first).finally(() => checking.tidy())
  }
  if (wire.gone && !findings.failed) {
    findings.fail({ rule: 'ending', what: `must outlive its runs, but ${wire.gone}` })
  }
}
