import { z } from 'zod'
import { messageOf } from '../../../protocol/failures.js'
import type { JsonSchema } from '../../../protocol/messages.js'
import { actionName, jsonSchema } from '../../../protocol/schemas.js'
import { compileSchema } from '../../../protocol/validator.js'
import { commonSettings } from '../../config/agent-settings.js'
import {
  choice,
  duration,
  flag,
  headers as commonHeaders,
  httpUrl,
  text,
} from '../../config/values.js'
import { compileTemplate } from './template.js'

/** `{name}`, as it reads in a parsed URL's path. */
export const PLACEHOLDER = /%7B([\w-]+)%7D/g

/** As for any agent, but `Content-Type` may be set too. */
const headers = z.record(
  z.string().superRefine((name, context) => {
    if (name.toLowerCase() === 'content-type') return
    const issues = commonHeaders.keyType.safeParse(name).error?.issues ?? []
    for (const { message } of issues) context.addIssue({ code: 'custom', message })
  }),
  commonHeaders.valueType,
)

/** Refuses a value that `compile` throws on. */
const compiles =
  <Value>(compile: (value: Value) => unknown, lead = '') =>
  (value: Value, context: z.RefinementCtx): void => {
    try {
      compile(value)
    } catch (error) {
      context.addIssue({ code: 'custom', message: lead + messageOf(error) })
    }
  }

const template = <Schema extends z.ZodType>(schema: Schema) =>
  schema.superRefine(compiles(compileTemplate)).optional()

const schema = jsonSchema
  .superRefine(compiles<JsonSchema>(compileSchema, 'is not valid JSON Schema: '))
  .optional()

/** The keys of an action that go into its contract. */
const terms = {
  description: z.string().optional(),
  idempotent: flag.optional(),
  timeout_ms: duration.optional(),
  input: schema,
  output: schema,
}

const action = z
  .strictObject({
    url: httpUrl,
    method: choice(['get', 'post', 'put', 'patch', 'delete']).default('post'),
    path: template(z.record(z.string(), text)),
    query: template(z.record(z.string(), text)),
    headers: template(headers),
    body: template(z.unknown()),
    result: template(z.unknown()),
    ...terms,
  })
  .superRefine(({ url, method, path = {}, body }, context) => {
    if (!URL.canParse(url)) return
    const complain = (path: string[], message: string): void =>
      context.addIssue({ code: 'custom', path, message })
    const { host, pathname, search } = new URL(url)
    if (/\{[\w-]+\}/.test(host + search)) {
      complain(['url'], 'may hold a {name} only in its path. For the query, use the key query')
    }
    const names = [...pathname.matchAll(PLACEHOLDER)].map(([, name]) => name!)
    for (const name of names.filter((name) => !Object.hasOwn(path, name))) {
      complain(['url'], `holds {${name}}, so it needs "path: { ${name}: $.input.${name} }"`)
    }
    for (const name of Object.keys(path).filter((name) => !names.includes(name))) {
      complain(['path', name], `has no {${name}} in the url to fill`)
    }
    if (method === 'get' && body !== undefined) {
      complain(['body'], 'cannot go with GET. Use query')
    }
  })

export const restSettings = commonSettings
  .extend({
    type: z.literal('rest'),
    headers: headers.optional(),
    actions: z
      .record(actionName, action)
      .refine((all) => Object.keys(all).length > 0, 'needs at least one action'),
  })
  .superRefine(({ contract, actions }, context) => {
    for (const [name, settings] of contract === undefined ? [] : Object.entries(actions)) {
      for (const key of Object.keys(terms).filter((key) => key in settings)) {
        const message = 'would be ignored, as the agent has a contract. Move it there'
        context.addIssue({ code: 'custom', path: ['actions', name, key], message })
      }
    }
  })

export type RestSettings = z.output<typeof restSettings>
export type RestAction = z.output<typeof action>
