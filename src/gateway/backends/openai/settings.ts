import { z } from 'zod'
import { commonSettings } from '../../config/agent-settings.js'
import { headers, httpUrl, text } from '../../config/values.js'

export const openaiSettings = commonSettings.extend({
  type: z.literal('openai'),
  // Some hosted APIs end otherwise than in /v1, so only the two usual slips are refused.
  url: httpUrl.refine(
    (url) => !/^\/*$|\/completions\/*$/.test(new URL(url).pathname),
    'must end in /v1, as in http://127.0.0.1:11434/v1',
  ),
  model: text.refine(Boolean, 'must name a model'),
  api_key: text
    .transform((key) => key.trim())
    .refine((key) => /^[ -~]*$/.test(key), 'must be one line of ASCII text')
    .optional(),
  headers: headers.optional(),
  options: z
    .record(
      z
        .string()
        .refine((key) => !/^(model|messages|stream|n)$/.test(key), 'is set by the gateway itself'),
      z.unknown(),
    )
    .optional(),
})

export type OpenaiSettings = z.output<typeof openaiSettings>
