/** Where the tools get a contract from. */
import { readContractFile } from '../gateway/config/contract-file.js'
import { StartupError } from '../gateway/startup-error.js'
import { CompiledContract } from '../protocol/compiled-contract.js'
import { messageOf } from '../protocol/failures.js'
import type { AgentContract } from '../protocol/messages.js'
import { askCommand, askUrl } from './source-agent.js'
import { exportedContract } from './source-module.js'
import { WrongCall } from './wrong-call.js'

/** A module (`file.ts`, `file.ts#name`), a JSON or YAML file, a URL, or a stdio agent's command. */
export type ContractSource = string | readonly string[]

const MODULE = /^(.+\.(?:[cm]?[jt]s|[jt]sx))(?:#([^#/\\]+))?$/i

export const sourceName = (source: ContractSource): string =>
  typeof source === 'string' ? source : source.join(' ')

/** Reads and checks a contract. Throws a WrongCall that names the source if it gives none. */
export async function readContract(source: ContractSource): Promise<AgentContract> {
  try {
    return new CompiledContract(await read(source)).json
  } catch (cause) {
    // A file's own errors name it already.
    const subject = cause instanceof StartupError ? '' : `${sourceName(source)} gives no contract: `
    throw new WrongCall(subject + messageOf(cause), { cause })
  }
}

async function read(source: ContractSource): Promise<unknown> {
  if (typeof source !== 'string') return askCommand(source)
  if (/^https?:\/\//i.test(source)) return askUrl(source)
  const module = MODULE.exec(source)
  if (module) return exportedContract(module[1]!, module[2])
  if (/\.py$/i.test(source)) {
    throw new Error(`a Python agent must be run. End the call with: -- python3 ${source}`)
  }
  return readContractFile(source)
}
