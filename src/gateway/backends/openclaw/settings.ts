import { z } from 'zod'
import { commonSettings } from '../../config/agent-settings.js'
import { httpUrl, text } from '../../config/values.js'
import { actionOf, CHAT } from '../foreign/contracts.js'

/** OpenClaw prints its address as ws://, and serves HTTP on the same port. */
const url = z
  .string()
  .transform((address) => address.replace(/^ws/i, 'http').replace(/\/*$/, '/'))
  .pipe(httpUrl)

const tools = z
  .array(
    z.string().regex(/^[a-z][\w.-]{0,127}$/i, 'must be the name of one tool, such as web_search'),
    'must be a list such as [web_search]',
  )
  .refine(
    (names) => new Set([CHAT, ...names.map((name) => actionOf(name))]).size > names.length,
    `must each give a different action name, and none may be "${CHAT}"`,
  )

export const openclawSettings = commonSettings.extend({
  type: z.literal('openclaw'),
  url,
  token: text.refine(
    (token) => /^[!-~]+$/.test(token),
    "must be OpenClaw's gateway.auth.token: one word of ASCII, with no spaces",
  ),
  tools: tools.default([]),
})

export type OpenClawSettings = z.output<typeof openclawSettings>
