/** From the error of a back end's `describe` to its layer, its cause and the fix. */
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { CommandSettings } from '../../gateway/backends/child-process.js'
import { Lost } from '../../gateway/backends/foreign/service.js'
import type { AgentConfig } from '../../gateway/backends/index.js'
import { UnreadableReply } from '../../gateway/outgoing-http/index.js'
import { StartupError } from '../../gateway/startup-error.js'
import { messageOf } from '../../protocol/failures.js'
import { failed, inGatewaysWords, type Check } from './check.js'

const OTHER_FORM = 'If it speaks an older form, set protocol to "1.0" or flat.'

/** The doctor's own deadline has passed. */
export class NoAnswer extends Error {}

export function faultOf(error: unknown, agent: AgentConfig, directory: string): Check {
  if (error instanceof StartupError) {
    return failed('back_end', ...inGatewaysWords(error.message, 'Correct its settings.'))
  }
  if (agent.type === 'stdio') return processFault(error, agent, directory)
  if (agent.type === 'mcp' && agent.command) {
    return processFault(error, { ...agent, command: agent.command }, directory, true)
  }
  if (agent.type === 'a2a' && error instanceof Lost && /\bcard\b/.test(error.closure.cause ?? '')) {
    const message = `It gives no usable agent card: ${error.closure.cause}.`
    const fix = "Set url to the agent's base address or its card's, and put credentials in headers."
    return failed('contract', message, fix)
  }
  if (agent.type === 'openclaw' && error instanceof Lost && error.closure.how === 'refused') {
    const said = `OpenClaw ${error.closure.what}.`
    return failed('back_end', ...inGatewaysWords(said, "Read OpenClaw's log."))
  }
  if (error instanceof Lost && error.closure.what === 'is not ready') {
    return failed('back_end', 'OpenClaw is not ready.', 'Wait for it to start, or read its log.')
  }
  return replyFault(error) ?? failed('reachability', ...networkFault(error, placeOf(agent), 'url'))
}

/** Origins alone, since a path or a query may hold a key. */
export function placeOf(agent: AgentConfig): string {
  if (agent.type === 'stdio') return `"${agent.command[0]}"`
  if (agent.type === 'mcp') return agent.url ? new URL(agent.url).origin : `"${agent.command![0]}"`
  const targets = agent.type === 'rest' ? Object.values(agent.actions) : [agent]
  return [...new Set(targets.map(({ url }) => new URL(url).origin))].join(', ')
}

/** `key` is the setting that holds the address. */
export function networkFault(error: unknown, place: string, key: string): [string, string] {
  const { code = '', name } = error as NodeJS.ErrnoException
  const said = (error instanceof Lost ? error.closure.cause : messageOf(error)) || code
  const signs = `${code} ${name} ${said}`
  if (/_PROXY|Proxy response/.test(signs)) {
    const fix = 'Check HTTP_PROXY and HTTPS_PROXY, or list the host in NO_PROXY.'
    return [`${place} cannot be reached through the proxy: ${said}.`, fix]
  }
  if (/ECONNREFUSED/.test(signs)) {
    return [`Nothing listens at ${place} (${said}).`, `Start it, or correct the port in ${key}.`]
  }
  if (/ENOTFOUND|EAI_AGAIN/.test(signs)) {
    return [`The host name of ${place} is unknown (${said}).`, `Correct ${key}, or check DNS.`]
  }
  if (/cert/i.test(signs)) {
    const fix = 'Give it a valid one, or name your authority in NODE_EXTRA_CA_CERTS.'
    return [`The certificate of ${place} is not trusted: ${said}.`, fix]
  }
  if (/SSL|EPROTO/.test(signs)) return [`${place} does not speak TLS.`, `Try http:// in ${key}.`]
  if (error instanceof NoAnswer || /timeout|ETIMEDOUT|AbortError|silent/i.test(signs)) {
    const fix = `See whether it is stuck or behind a firewall, and check ${key}.`
    return [`${place} did not answer in time.`, fix]
  }
  return [`The connection to ${place} failed: ${said}.`, `Check ${key}, and the server's own log.`]
}

/** Something answered `describe`, but with no contract. */
function replyFault(error: unknown): Check | undefined {
  const said = messageOf(error)
  const status = Number(/"describe" with HTTP (\d+)/.exec(said)?.[1])
  const answered = `It answered "describe" with HTTP ${status}.`
  const check = (fix: string): Check => failed('reachability', answered, fix)
  if (status === 401 || status === 403)
    return check('Put the credentials that it wants in headers.')
  if (status === 407) return check('Put the login in HTTP_PROXY, or list the host in NO_PROXY.')
  if (status < 400) return check('Set url to where it redirects.')
  if (status === 404 || status === 405) return check('Correct the path in url.')
  if (status >= 502) return check('Start the agent behind the proxy, or read its log.')
  if (status) return failed('contract', answered, `Read the agent's log. ${OTHER_FORM}`)
  if (said.includes('contract is too large')) {
    return failed('contract', 'Its contract is too large.', 'Raise paperclip.max_message_bytes.')
  }
  if (error instanceof UnreadableReply) {
    return failed(
      'contract',
      `It ${said}.`,
      "Correct the reply's headers, in the agent or its proxy.",
    )
  }
  if (!(error instanceof SyntaxError) && !said.includes('"contract" envelope')) return undefined
  const fix = `Check url. ${OTHER_FORM} For any other JSON service, use type: rest.`
  return failed('contract', 'Its answer to "describe" is not a "contract" envelope.', fix)
}

function processFault(
  error: unknown,
  agent: CommandSettings,
  directory: string,
  isMcp = false,
): Check {
  const said = messageOf(error)
  const [program, cwd] = [agent.command[0], resolve(directory, agent.cwd ?? '.')]
  const check = (message: string, fix: string): Check => failed('reachability', message, fix)
  if (error instanceof NoAnswer || said.includes('was not ready')) {
    if (isMcp) {
      const fix = 'It must speak MCP over stdio. If it is slow to start, raise --timeout-ms.'
      return failed('contract', `"${program}" runs, but did not list its tools in time.`, fix)
    }
    const fix = `It must read stdin, and flush each line to stdout. ${OTHER_FORM} If it is slow to start, raise --timeout-ms.`
    return failed('contract', `"${program}" runs, but did not answer "describe" in time.`, fix)
  }
  if (!existsSync(cwd)) return check(`Its folder ${cwd} does not exist.`, 'Correct cwd.')
  if (said.endsWith('ENOENT')) {
    const fix = 'Install it, or give its path. Each argument is an item of its own in command.'
    return check(`The program "${program}", or the one on its #! line, was not found.`, fix)
  }
  if (said.endsWith('EACCES')) {
    const fix = 'Make it executable, or put its interpreter first in command.'
    return check(`This user may not run "${program}" in ${cwd}.`, fix)
  }
  const fix = said.endsWith('code 0')
    ? 'It must keep reading stdin, as serveStdio does.'
    : `Run its command in ${cwd} and mend the error. It inherits few variables: name others in env.`
  return check(`${said}.`, fix)
}
