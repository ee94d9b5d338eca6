/** Where the tools get a contract from. */
import { fileSource } from '../gateway/config/source.js'
import { CompiledContract } from '../protocol/compiled-contract.js'
import { messageOf } from '../protocol/failures.js'
import type { AgentContract } from '../protocol/messages.js'
import { WrongCall } from './wrong-call.js'

/** Reads and checks a contract. Throws a WrongCall that names the source if it gives none. */
export async function readContract(source: string): Promise<AgentContract> {
  try {
    return new CompiledContract(fileSource(source).value).json
  } catch (cause) {
    throw new WrongCall(`${source} gives no contract: ${messageOf(cause)}`, { cause })
  }
}
