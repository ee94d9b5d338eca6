import { AGENT_CARD_PATH, AgentCard, type AgentInterface } from '@a2a-js/sdk'
import { DefaultAgentCardResolver } from '@a2a-js/sdk/client'
import { messageOf } from '../../../protocol/failures.js'
import type { Log } from '../../log.js'
import { Lost } from '../foreign/service.js'
import type { A2aSettings } from './settings.js'
import type { Wire } from './wire.js'

const CARD_MS = 10_000

/** Has the SDK speak 0.3 to an agent whose card offers nothing later. */
export const legacyCompat = { enabled: true }

/** Gives the card with only the interfaces to be used. No message has left, whatever fails. */
export async function readCard(settings: A2aSettings, wire: Wire, log: Log): Promise<AgentCard> {
  const url = new URL(settings.url)
  if (!url.pathname.endsWith('.json')) {
    url.pathname = url.pathname.replace(/\/*$/, `/${AGENT_CARD_PATH}`)
  }
  const signal = AbortSignal.timeout(CARD_MS)
  const fetchImpl: typeof fetch = (address, init) => wire.fetcher()(address, { ...init, signal })
  const card = await new DefaultAgentCardResolver({ fetchImpl, legacyCompat })
    .resolve(url.href, '')
    .then((json) => AgentCard.fromJSON(json))
    .catch((error: unknown) => {
      throw unreachable(causeOf(error))
    })

  const usable = card.supportedInterfaces.filter(isUsable)
  if (usable.length === 0) {
    throw unreachable('its card names no JSONRPC or HTTP+JSON interface with an http(s) address')
  }
  const home = usable.filter(({ url }) => wire.isHome(url))
  if (home.length === 0 && settings.headers) {
    const origin = new URL(usable[0]!.url).origin
    log.warn(
      `The agent's card names ${origin}, which gets no headers. To send them, put it in url.`,
    )
  }
  return { ...card, supportedInterfaces: home.length > 0 ? home : usable }
}

const isUsable = ({ url, protocolBinding }: AgentInterface): boolean =>
  /^(JSONRPC|HTTP\+JSON)$/i.test(protocolBinding) && /^https?:/i.test(url) && URL.canParse(url)

const unreachable = (cause: string): Lost =>
  new Lost({ how: 'unsent', what: 'cannot be reached', cause })

function causeOf(error: unknown): string {
  if (!(error instanceof Lost)) return `its reply is not an agent card (${messageOf(error)})`
  const { status, cause, what } = error.closure
  return status ? `asked for its card, it ${what}; check url and headers` : (cause ?? `it ${what}`)
}
