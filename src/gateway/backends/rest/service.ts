/** Any JSON service, with fields mapped in and out by the configuration. */
import type { ActionContract, AgentContract } from '../../../protocol/messages.js'
import type { BackendHost } from '../backend.js'
import { HttpCalls, knock, parseReply } from '../foreign/http-calls.js'
import { Lost, Reported, type Service } from '../foreign/service.js'
import { closureByStatus } from '../http-closures.js'
import { errorReplyReader } from './error-reply.js'
import { requestMaker } from './request.js'
import type { RestAction, RestSettings } from './settings.js'
import { compileTemplate, failingAs } from './template.js'

export function restService(settings: RestSettings, host: BackendHost): Service {
  const http = new HttpCalls(host.maxMessageBytes)
  const entries = Object.entries(settings.actions)
  const origins = new Set(entries.map(([, { url }]) => new URL(url).origin))
  const actions = new Map(
    entries.map(([name, action]) => [
      name,
      {
        call: requestMaker(action, settings.headers),
        readError: errorReplyReader(action, settings.headers),
        pick: failingAs(
          'invalid_output',
          "The service's reply",
          compileTemplate(action.result ?? '$'),
        ),
      },
    ]),
  )
  const contract: AgentContract = {
    agent_id: 'rest',
    version: '1.0.0',
    actions: Object.fromEntries(entries.map(([name, action]) => [name, termsOf(action)])),
  }

  return {
    contract,
    close: () => http.close(),
    async describe() {
      await Promise.all([...origins].map(knock))
      return contract
    },
    async perform(job) {
      const action = actions.get(job.request.action)
      if (!action) {
        const error = `"${job.request.action}" is in the contract, but not under the agent's actions.`
        throw new Reported({ code: 'tool_unavailable', error })
      }
      const reply = await http.send(job, action.call(job.request))
      const text = await http.text(reply)
      if (reply.statusCode >= 300) {
        const error_reply = action.readError(reply.statusCode, text)
        throw new Lost({ ...closureByStatus(reply, text), error_reply })
      }

      const data = action.pick(text.trim() ? parseReply(text) : null)
      if (data !== undefined) return { data }
      const error = "The service's reply has nothing where the action's result setting points."
      throw new Reported({ code: 'invalid_output', error }, text)
    },
  }
}

function termsOf(action: RestAction): ActionContract {
  const { description, idempotent = action.method === 'get', timeout_ms, input, output } = action
  return { description, idempotent, timeout_ms, input, output }
}
