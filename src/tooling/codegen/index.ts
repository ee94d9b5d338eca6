import type { AgentContract } from '../../protocol/messages.js'
import { writePython } from './python.js'
import { readModel } from './read.js'
import { writeTypeScript } from './typescript.js'

export { isGenerated } from './text.js'

export type Language = 'typescript' | 'python'

export interface Generated {
  code: string
  /** The place in the contract of each rule that generated checks leave to the gateway. */
  gaps: string[]
}

export function generate(contract: AgentContract, language: Language): Generated {
  const model = readModel(contract)
  if (language === 'python') return writePython(contract, model)
  return { code: writeTypeScript(contract, model), gaps: [] }
}
