import { contract } from '../../protocol/schemas.js'
import { asTyped } from './as-typed.js'
import { fileSource } from './source.js'

/** Reads a contract in YAML or JSON, and does not check it. */
export function readContractFile(path: string): unknown {
  const { value, typed } = fileSource(path)
  return asTyped(contract, value, typed, [])
}
