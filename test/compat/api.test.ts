import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Command } from 'commander'
import { expect, it } from 'vitest'
import { program } from '../../src/cli/program.js'
import plugin from '../../src/eslint/index.js'
import { routes as a2aRoutes } from '../../src/gateway/edges/a2a/routes.js'
import { route as agUiRoute } from '../../src/gateway/edges/ag-ui/route.js'
import { routesOf } from '../../src/gateway/edges/http/handler.js'
import { mcpRoutes } from '../../src/gateway/edges/mcp/routes.js'
import { webhook } from '../../src/gateway/edges/teams/webhook.js'
import { PATH as SOCKET } from '../../src/gateway/edges/websocket/upgrades.js'
import { missing, python } from '../python/python.js'
import { typescriptApi } from './typescript-api.js'

const here = (path: string) => join(import.meta.dirname, path)

const REMOVED =
  'These lines of the public API are gone or changed. Removals are not allowed, as programs rely on them. See test/compat/README.md'
const ADDED =
  'Additions to the public API need the record updated: npx vitest run test/compat/api -u'

/** The first check is no snapshot, so that `-u` cannot record a removal. */
async function expectRecorded(name: string, lines: string[]) {
  const file = here(`api/${name}.txt`)
  const recorded = existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []
  const today = new Set(lines)
  const removed = recorded.filter((line) => !today.has(line))
  expect(removed, REMOVED).toEqual([])
  await expect(`${[...today].join('\n')}\n`, ADDED).toMatchFileSnapshot(file)
}

it('keeps the TypeScript API', () => {
  const rules = Object.keys(plugin.rules!).map((name) => `ESLint has the rule paperclip/${name}`)
  return expectRecorded('typescript', [...typescriptApi(), ...rules.sort()])
})

it.skipIf(missing)('keeps the Python API', () => {
  const printed = execFileSync(python, [here('python_api.py')], { encoding: 'utf8' })
  return expectRecorded('python', printed.trim().split(/\r?\n/))
})

it('keeps the commands and their flags', () => {
  const named = (command: Command, name: string): [Command, string][] => [
    [command, name],
    ...command.commands.flatMap((inner) => named(inner, `${name} ${inner.name()}`)),
  ]
  const lines = named(program, 'paperclip').flatMap(([command, name]) => {
    const operands = command.registeredArguments.flatMap((it, at) => {
      const operand = `operand ${at + 1}`
      return [
        `${operand}: ${it.name()}${it.variadic ? '...' : ''}${it.required ? ', required' : ''}`,
        ...(it.argChoices ?? []).map((choice) => `${operand} may be ${choice}`),
      ]
    })
    const flags = command.options.flatMap((it) => [
      it.flags + (it.mandatory ? ', required' : ''),
      ...(it.argChoices ?? []).map((choice) => `${it.long} may be ${choice}`),
      ...(it.envVar ? [`${it.long} reads ${it.envVar}`] : []),
      ...(it.defaultValue === undefined ? [] : [`${it.long} defaults to ${it.defaultValue}`]),
    ])
    return [name, ...[...operands, ...flags].map((fact) => `${name} ${fact}`)]
  })
  return expectRecorded('commands', lines.sort())
})

it('keeps the routes', () => {
  // Nothing is served, so the routes need none of their parts.
  const none = {} as never
  const ofEdges = [...a2aRoutes, agUiRoute, ...mcpRoutes(none), webhook(none, none)]
  const lines = [...routesOf(false), ...routesOf(true), ...ofEdges]
    // The console's own data ships with the console, and is not promised.
    .filter(({ path }) => !path.includes('/console/'))
    .map(({ method, path }) => `${path} ${method}`)
  return expectRecorded('routes', [...lines, `${SOCKET} WebSocket`].sort())
})

it('keeps the configuration keys', () => {
  const schema = JSON.parse(readFileSync(here('../../schemas/paperclip-config.json'), 'utf8'))
  return expectRecorded('configuration', factsOf(schema, '').sort())
})

function factsOf(schema: any, path: string): string[] {
  const { properties = {}, additionalProperties, items, required = [], anyOf = [] } = schema
  const kind = properties.type?.anyOf?.[0].const
  const at = kind ? `${path}(${kind})` : path
  const within = (key: string) => (at ? `${at}.${key}` : key)
  const choices = schema.enum ?? ('const' in schema ? [schema.const] : [])
  const fallback = JSON.stringify(schema.default)
  return [
    ...choices.map((choice: unknown) => `${at} may be ${choice}`),
    ...(fallback && typeof schema.default !== 'object' ? [`${at} defaults to ${fallback}`] : []),
    ...Object.entries(properties).flatMap(([key, value]) => [
      within(key) + (required.includes(key) ? ', required' : ''),
      ...factsOf(value, within(key)),
    ]),
    ...anyOf.flatMap((option: object) => factsOf(option, at)),
    ...(additionalProperties ? factsOf(additionalProperties, within('*')) : []),
    ...(items ? factsOf(items, `${at}[]`) : []),
  ]
}
