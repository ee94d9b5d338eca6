import { z } from 'zod'
import { actionName, agentId } from '../../../protocol/schemas.js'
import { httpUrl, section } from '../../config/values.js'

const guid = z.guid('must be a GUID, as the Azure portal shows it').toLowerCase()
const scope = z.string().regex(/^\S+$/, 'must be one scope, with no spaces')

/** Microsoft's addresses. The defaults are those of its public cloud. */
const endpoints = z.strictObject({
  login_url: httpUrl
    .transform((url) => url.replace(/\/+$/, ''))
    .default('https://login.microsoftonline.com'),
  keys_url: httpUrl.default('https://login.botframework.com/v1/.well-known/keys'),
  issuer: httpUrl.default('https://api.botframework.com'),
  token_scope: scope.default('https://api.botframework.com/.default'),
})

export const teamsSettings = z.strictObject({
  app_id: guid,
  tenant_id: guid,
  client_secret: z.string().min(1),
  agent_id: agentId.default('teams-responder'),
  action: actionName.default('respond_to_message'),
  scopes: z.array(scope).default([]),
  visible_to_scope: scope.optional(),
  endpoints: section(endpoints).prefault({}),
})

export type TeamsSettings = z.output<typeof teamsSettings>
