/** One `tools/call`: it starts a run, or comes back to one with an answer, and follows it. */
import {
  inputRequired,
  ProtocolError,
  type CallToolRequestParams,
  type CallToolResult,
  type InputRequiredResult,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server'
import { closesQuestion } from '../../../protocol/fold.js'
import { clip, own } from '../../../protocol/json.js'
import type { Question } from '../../../protocol/messages.js'
import type { Entry } from '../../runs/run.js'
import { hasCode, journalOf, runIfAny, startRun } from '../dialect.js'
import { releaseUpload, type Call } from '../http/call.js'
import { cancelOnDisconnect } from '../http/messages-route.js'
import type { Place } from '../questions.js'
import { toErrorPayload } from '../refusals.js'
import { formOf, showsForms } from './form.js'
import { ProgressReporter } from './progress.js'
import { openQuestion, readTicket, settle, writeTicket } from './questions.js'
import { toResult } from './result.js'
import { CLIENT_CANCELLED, runIdFor, type McpSession } from './session.js'
import { badParams, type Target, type Tools } from './tools.js'

type Outcome = CallToolResult | InputRequiredResult

/** `modern` is 2026-07-28, which has no sessions. */
interface Peer {
  era: 'modern' | 'legacy'
  session?: McpSession
}

const NO_SUCH_STATE = 'The requestState names no run of this tool. Call the tool again without it.'

export class ToolCall {
  readonly #call: Call
  readonly #server: Server
  readonly #request: ServerContext['mcpReq']
  readonly #peer: Peer

  constructor(call: Call, server: Server, request: ServerContext['mcpReq'], peer: Peer) {
    this.#call = call
    this.#server = server
    this.#request = request
    this.#peer = peer
  }

  async serve(tools: Tools, params: CallToolRequestParams): Promise<Outcome> {
    try {
      const target = await tools.find(this.#call, params.name)
      const state = this.#request.requestState()
      if (state !== undefined) return await this.#resume(target, readTicket(state))
      return await this.#follow(target, await this.#startAndDrop(target, params), 0)
    } catch (error) {
      if (error instanceof ProtocolError) throw error
      if (hasCode(error, 'tool_unavailable')) throw badParams(error.message)
      const { site, paperclip_id } = this.#call
      return toResult(toErrorPayload(site.log, error, paperclip_id), false)
    }
  }

  /** The message is kept for as long as the call lasts, so its arguments are taken out once stored. */
  async #startAndDrop(target: Target, params: CallToolRequestParams): Promise<string> {
    const id = await this.#start(target, params.arguments)
    params.arguments = undefined
    releaseUpload(this.#call, params)
    return id
  }

  async #start({ agent_id, action }: Target, input: unknown): Promise<string> {
    const call = this.#call
    const { session } = this.#peer
    const start = (paperclip_id?: string) =>
      startRun(call, { agent_id, action, input, paperclip_id }, 'request id')

    if (session) {
      const started = await start(await runIdFor(call, session, this.#request.id)).catch(
        (error) => {
          if (!hasCode(error, 'conflict')) throw error
        },
      )
      // A request id that comes twice is still a new call, and must not get the old result.
      if (started && !started.joined) return started.id
    }
    const { id } = await start()
    cancelOnDisconnect(call, id)
    return id
  }

  async #resume(target: Target, ticket: Place | undefined): Promise<Outcome> {
    const call = this.#call
    if (!ticket) throw badParams(NO_SUCH_STATE)
    const { paperclip_id, seq } = ticket
    const run = await runIfAny(call, paperclip_id)
    if (run?.agent_id !== target.agent_id || run.action !== target.action || run.last_seq < seq) {
      throw badParams(NO_SUCH_STATE)
    }
    cancelOnDisconnect(call, paperclip_id)
    const question = await openQuestion(call, ticket)
    if (question) {
      const reply = own(this.#request.inputResponses ?? {}, question.question_id)
      const misfit = await settle(call, ticket, reply)
      if (misfit) return askInResult(ticket, question, `\n\n${misfit}`)
    }
    return this.#follow(target, paperclip_id, seq)
  }

  async #follow({ tool }: Target, paperclip_id: string, after: number): Promise<Outcome> {
    const { site, caller, response } = this.#call
    this.#call.paperclip_id = paperclip_id
    const progressToken = this.#request._meta?.progressToken
    const key = await site.service.keyOf(caller, paperclip_id)
    const reporter = new ProgressReporter()
    let shown: Place | undefined

    for await (const entries of journalOf(this.#call, paperclip_id, after)) {
      let asked: Entry | undefined
      for (const entry of entries) {
        if (entry.event === 'input_required') asked = entry
        if (closesQuestion(entry)) {
          asked = undefined
          const stands =
            shown && entry.event === 'retrying' && (await openQuestion(this.#call, shown))
          if (shown && !stands) {
            // Closes the form, in case it was not this client that answered.
            await this.#notify('cancelled', { requestId: writeTicket(shown) })
            shown = undefined
          }
        }
        const report = progressToken !== undefined && reporter.read(entry)
        if (report) await this.#notify('progress', { progressToken, ...report })
      }
      // While a form is shown, the same question may only be restated.
      if (!asked || shown) continue
      const ticket = { paperclip_id, seq: asked.seq }
      const question = await openQuestion(this.#call, ticket)
      if (!question || question.scope) continue
      if (!this.#showsForms()) {
        const reason = `the agent asked "${clip(question.question, 1000)}", and this MCP client does not support elicitation`
        await site.service.cancel(caller, { paperclip_id, reason })
      } else if (this.#peer.era === 'modern') return askInResult(ticket, question)
      else await this.#askOnStream((shown = ticket), question)
    }

    const outcome = await site.service.response(key, response)
    // Nobody is left to read a result.
    if (!outcome) return { content: [] }
    // A request that its client has cancelled gets no reply.
    if (outcome.status === 'error' && outcome.metadata.error.endsWith(CLIENT_CANCELLED)) {
      await this.#server.close()
    }
    const result = toResult(outcome, tool?.outputSchema !== undefined)
    return this.#server.projectCallToolResult(result, tool?.outputSchema)
  }

  #showsForms(): boolean {
    const { era, session } = this.#peer
    if (era === 'legacy') return session?.showsForms ?? false
    return showsForms(this.#server.getClientCapabilities())
  }

  /** Bypasses the SDK's own requests, as they expect the reply to reach this same server. */
  async #askOnStream(ticket: Place, question: Question): Promise<void> {
    const { params } = formOf(question)
    await this.#server.transport?.send(
      { jsonrpc: '2.0', id: writeTicket(ticket), method: 'elicitation/create', params },
      { relatedRequestId: this.#request.id },
    )
  }

  async #notify(name: string, params: Record<string, unknown>): Promise<void> {
    if (this.#call.response.closed) return
    await this.#request.notify({ method: `notifications/${name}`, params })
  }
}

function askInResult(ticket: Place, question: Question, note = ''): InputRequiredResult {
  const { params } = formOf({ ...question, question: question.question + note })
  return inputRequired({
    inputRequests: { [question.question_id]: inputRequired.elicit(params) },
    requestState: writeTicket(ticket),
  })
}
