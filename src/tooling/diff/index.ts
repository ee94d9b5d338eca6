/** What a new contract breaks for the callers of an old one. */
import { own, pointer } from '../../protocol/json.js'
import type { ActionContract, AgentContract, JsonSchema } from '../../protocol/messages.js'
import { compareSchemas } from './compare-schemas.js'
import { under, type Fault } from './comparison.js'

export interface Change {
  /** Such as `/actions/parse/input/pages/*`, in which `*` is any item or key. */
  path: string
  message: string
}

export interface Diff {
  compatible: boolean
  breaking: Change[]
  /** Changes that harm only a caller which leans on more than the old contract declared. */
  warnings: Change[]
}

const at = (path: string[], findings: Fault[]): Fault[] =>
  path.reduceRight((inner, step) => under(step, inner), findings)

/** With `strict`, every warning counts as breaking. */
export function diffContracts(older: AgentContract, newer: AgentContract, strict = false): Diff {
  const findings: Fault[] = []
  if (older.agent_id !== newer.agent_id) {
    const message = `changed from "${older.agent_id}" to "${newer.agent_id}"`
    findings.push({ path: ['agent_id'], message })
  }
  for (const [name, action] of Object.entries(older.actions)) {
    findings.push(...at(['actions', name], diffAction(action, own(newer.actions, name))))
  }
  const diff: Diff = { compatible: true, breaking: [], warnings: [] }
  for (const { path, message, isWarning } of findings) {
    diff[isWarning && !strict ? 'warnings' : 'breaking'].push({ path: pointer(path), message })
  }
  return { ...diff, compatible: diff.breaking.length === 0 }
}

function diffAction(older: ActionContract, newer: ActionContract | undefined): Fault[] {
  if (!newer) return [{ path: [], message: 'was removed' }]
  const promises = (a: JsonSchema | undefined, b: JsonSchema | undefined, onlyObjects: boolean) =>
    compareSchemas(a, b, { side: 'output', lenient: false, onlyObjects })
  const findings = [
    ...at(['input'], diffInput(older.input, newer.input)),
    ...at(['output'], promises(older.output, newer.output, false)),
  ]
  for (const [name, schema] of Object.entries(older.events ?? {})) {
    const now = own(newer.events, name)
    const faults =
      now === undefined ? [{ path: [], message: 'was removed' }] : promises(schema, now, true)
    findings.push(...at(['events', name], faults))
  }
  if (older.idempotent && !newer.idempotent) {
    findings.push({ path: [], message: 'is no longer idempotent, so a repeated call may do harm' })
  }
  if (older.durable && !newer.durable) {
    findings.push({ path: [], message: 'is no longer durable, so its runs in flight will fail' })
  } else if (newer.durable && !older.durable) {
    const message = 'is now durable, so it needs a gateway that stores steps'
    findings.push({ path: [], message, isWarning: true })
  }
  if (newer.timeout_ms !== undefined && newer.timeout_ms < (older.timeout_ms ?? Infinity)) {
    const message = `is now ${newer.timeout_ms}: a slow run may time out sooner`
    findings.push({ path: ['timeout_ms'], message, isWarning: true })
  }
  return findings
}

/** What fails the strict proof, but not the lenient one, is a warning. */
function diffInput(older: JsonSchema | undefined, newer: JsonSchema | undefined): Fault[] {
  const faultsIf = (lenient: boolean): Fault[] =>
    compareSchemas(older, newer, { side: 'input', lenient, onlyObjects: true })
  const doubts = faultsIf(false)
  const breaks = doubts.length > 0 ? faultsIf(true) : []
  const broken = new Set(breaks.map(({ path }) => pointer(path)))
  const warnings = doubts.filter(({ path }) => !broken.has(pointer(path)))
  return [...breaks, ...warnings.map((warning) => ({ ...warning, isWarning: true }))]
}
