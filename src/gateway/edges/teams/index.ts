import { nearestHint } from '../../../protocol/nearest.js'
import { withPeers } from '../../optional-peers.js'
import { StartupError } from '../../startup-error.js'
import type { OpenEdge } from '../edge.js'
import type { Thread } from './activity.js'
import type { TeamsSettings } from './settings.js'
import { messagesOf } from './text.js'
import { EDGE, webhook } from './webhook.js'

/** Throws a StartupError if the edge could not be opened. Connects to nothing. */
export async function loadTeams(settings: TeamsSettings, agents: string[]) {
  if (!agents.includes(settings.agent_id)) {
    const hint = nearestHint(settings.agent_id, agents)
    throw new StartupError(
      `Teams messages go to "${settings.agent_id}", which is not an agent${hint}. Add it to agents, or set teams.agent_id.`,
    )
  }
  return withPeers('teams', '@microsoft/teams.apps@~2.0.16', () => import('./bot.js'))
}

export const openTeams: OpenEdge = async ({ config, service, auth, log }) => {
  const settings = config.teams
  if (!settings) return undefined
  const { Bot } = await loadTeams(settings, Object.keys(config.agents))
  if (auth.localOnly) {
    log.warn('Teams cannot reach this gateway: without auth it serves only its own machine')
  }

  const bot = await Bot.open(settings, log)
  service.replyThrough(EDGE, (thread, reply, signal) =>
    bot.post(thread as Thread, messagesOf(reply), signal),
  )
  if (settings.visible_to_scope) service.shareWith(settings.visible_to_scope)
  return { routes: [webhook(settings, bot)] }
}
