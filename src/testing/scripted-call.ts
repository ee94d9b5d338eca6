import { AgentError } from '../agent/agent-error.js'
import { agentIdOf, type ChildCall } from '../agent/children.js'
import { checkJson } from '../client/checks.js'
import { CompiledContract } from '../protocol/compiled-contract.js'
import { PaperclipError } from '../protocol/failures.js'
import { describeDetails } from '../protocol/json.js'
import type { JsonObject, ResultPayload } from '../protocol/messages.js'
import type { MemoryFiles } from './memory-files.js'

export type OnCall = (call: {
  agent_id: string
  action: string
  input: JsonObject
  /** As a timestamp, if the call has one. Nothing waits for it. */
  start_at?: string
}) => unknown

/** Where the handler passed a contract, holds both the call and its scripted result to it. */
export async function scriptedCall(
  call: ChildCall,
  paperclip_id: string,
  files: MemoryFiles,
  onCall?: OnCall,
): Promise<ResultPayload> {
  const { agent, action } = call
  const agent_id = agentIdOf(call)
  if (!onCall)
    throw new TypeError(`The handler called ${agent_id}/${action}. Give runAction an onCall.`)
  checkJson('invalid_payload', 'input', call.input, [])
  const input = JSON.parse(JSON.stringify(await files.attach(call.input))) as JsonObject
  const contract = typeof agent === 'string' ? undefined : new CompiledContract(agent)
  const refused = contract?.refuse(action, input)
  if (refused) throw new PaperclipError(refused)

  const { start_at } = call.options
  const later = start_at && { start_at: new Date(start_at).toISOString() }
  let data: unknown
  try {
    const given = (await onCall({ agent_id, action, input, ...later })) ?? null
    data = JSON.parse(JSON.stringify(await files.attach(given)))
  } catch (error) {
    throw error instanceof AgentError ? new PaperclipError(error.failure, { paperclip_id }) : error
  }
  const details = contract?.action(action)!.output(data)
  if (details) {
    const problem = describeDetails('data', details)
    throw new TypeError(`What onCall gave does not fit ${agent_id}/${action}: ${problem}.`)
  }
  return { status: 'success', data, metadata: { paperclip_id } }
}
