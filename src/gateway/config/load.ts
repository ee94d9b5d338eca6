import { dirname, resolve } from 'node:path'
import { z } from 'zod'
import { CompiledContract } from '../../protocol/compiled-contract.js'
import { messageOf } from '../../protocol/failures.js'
import { check } from '../../protocol/issues.js'
import { isObject, pointer } from '../../protocol/json.js'
import type { Detail } from '../../protocol/messages.js'
import { StartupError } from '../startup-error.js'
import { asTyped } from './as-typed.js'
import { readContractFile } from './contract-file.js'
import { configSchema, type Config, type GatewayConfig } from './schema.js'
import { fileSource, objectSource, type Source } from './source.js'
import { expand } from './variables.js'

export { expand }

export interface LoadedConfig extends Config {
  /** Where relative paths start: the file's folder, else the working directory. */
  directory: string
  /** The contracts that the configuration gives, by agent. */
  contracts: ReadonlyMap<string, CompiledContract>
}

/**
 * Reads and checks a configuration. Throws a StartupError that lists its faults.
 * `ownLogin` says that the app gives an `authenticate`, so that `auth` need name no other.
 */
export function loadConfig(from: string | GatewayConfig, ownLogin = false): LoadedConfig {
  const isFile = typeof from === 'string'
  const source = isFile ? fileSource(from) : objectSource(from)
  const directory = isFile ? dirname(resolve(from)) : process.cwd()

  const faults: Detail[] = []
  const value = isFile
    ? asTyped(configSchema, expand(source.value ?? {}, [], faults), source.typed, faults)
    : source.value
  if (faults.length > 0) throw source.error(faults)
  const checked = check(configSchema, value)
  if (checked.details) throw source.error(checked.details)
  const { auth } = checked.value
  if (typeof auth === 'object' && !auth.jwt && !auth.forward_url && !ownLogin) {
    throw source.error([{ path: '/auth', message: 'needs jwt or forward_url' }])
  }

  const contracts = new Map<string, CompiledContract>()
  for (const [id, { contract }] of Object.entries(checked.value.agents)) {
    if (contract !== undefined) contracts.set(id, loadContract(id, contract, directory, source))
  }
  return { ...checked.value, directory, contracts }
}

export type LoadedStore = Pick<LoadedConfig, 'store' | 'directory'>

/** Reads a file's `store` alone, so that the rest needs neither its variables nor its contracts. */
export function loadStore(file: string): LoadedStore {
  const source = fileSource(file)
  const { shape } = configSchema
  // A misspelt or misplaced `store` must not pass for the default one, so the names of sections count.
  const sections = Object.fromEntries(Object.keys(shape).map((key) => [key, z.any().optional()]))
  const schema = z.strictObject({ ...sections, store: shape.store })

  const faults: Detail[] = []
  let value = source.value ?? {}
  if (isObject(value)) value = { ...value, store: expand(value.store, ['store'], faults) }
  value = asTyped(schema, value, source.typed ?? {}, faults) as object
  if (faults.length > 0) throw source.error(faults)
  const checked = check(schema, value)
  if (checked.details) throw source.error(checked.details)
  return { store: checked.value.store, directory: dirname(resolve(file)) }
}

function loadContract(
  id: string,
  given: string | object,
  directory: string,
  source: Source,
): CompiledContract {
  try {
    const json = typeof given === 'string' ? readContractFile(resolve(directory, given)) : given
    // The name in the configuration wins over the contract's own.
    return new CompiledContract(isObject(json) ? { ...json, agent_id: id } : json)
  } catch (error) {
    const file = typeof given === 'string' && !(error instanceof StartupError) ? `${given}: ` : ''
    const message = `is not a usable contract: ${file}${messageOf(error).replace(/\.$/, '')}`
    throw source.error([{ path: pointer(['agents', id, 'contract']), message }])
  }
}
