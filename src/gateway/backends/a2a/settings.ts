import { z } from 'zod'
import { commonSettings } from '../../config/agent-settings.js'
import { headers, httpUrl } from '../../config/values.js'

export const a2aSettings = commonSettings.extend({
  type: z.literal('a2a'),
  url: httpUrl,
  headers: headers.optional(),
})

export type A2aSettings = z.output<typeof a2aSettings>
