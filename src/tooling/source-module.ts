/** Finds the contract among a module's exports. */
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { resolve } from 'node:path'
import { Child } from '../gateway/backends/child-process.js'
import { canonicalJson, own } from '../protocol/json.js'
import type { JsonObject } from '../protocol/messages.js'
import { borrowProcess } from './source-process.js'

const LOAD_MS = 30_000
const MARK = 'paperclip-exports:'

type Reply = { contracts: JsonObject } | { error: string }

/** Runs in a process of its own, since the module may print, serve, leave timers or exit. */
const LOADER = `
const [jiti, file] = process.argv.splice(1)
const write = process.stdout.write.bind(process.stdout)
const reply = (value) => write('\\n${MARK}' + JSON.stringify(value) + '\\n')
const isContract = (value) => value?.agent_id !== undefined && value.actions !== undefined
require(jiti).createJiti(file, { interopDefault: false, fsCache: false, jsx: true, tsconfigPaths: true })
  .import(file)
  .then((module) => {
    const exports = isContract(module) ? [['default', module]] : Object.entries(module ?? {})
    const found = exports.map(([name, value]) => [name, [value, value?.contract].find(isContract)])
    reply({ contracts: Object.fromEntries(found) })
  })
  .catch((error) => reply({ error: String(error?.message ?? error) }))
`

/** An exported agent stands for its contract, and one contract under two names counts once. */
export async function exportedContract(file: string, name: string | undefined): Promise<unknown> {
  if (!existsSync(file)) throw new Error('there is no such file.')
  const contracts = await load(resolve(file))
  const names = Object.keys(contracts)
  if (names.length === 0) {
    throw new Error(
      'it exports no contract or agent. Export one, or run a stdio agent: put its command after --.',
    )
  }
  const isAlone = new Set(Object.values(contracts).map(canonicalJson)).size === 1
  if (name === undefined && isAlone) return contracts[names[0]!]
  const chosen = name && own(contracts, name)
  if (chosen) return chosen
  const problem = name ? `it exports none as "${name}"` : 'it exports several'
  throw new Error(`${problem}. Name one: ${names.map((each) => `${file}#${each}`).join(', ')}`)
}

function load(file: string): Promise<JsonObject> {
  const jiti = createRequire(import.meta.url).resolve('jiti')
  const command = [process.execPath, '--input-type=commonjs', '-e', LOADER, jiti, file]
  return borrowProcess(command, (settings, host) => {
    let child: Child
    const answer = new Promise<JsonObject>((done, reject) => {
      const fail = (why: string): void => reject(new Error(why))
      setTimeout(fail, LOAD_MS, `it did not finish loading within ${LOAD_MS} ms.`).unref()
      child = new Child(settings, host, {
        line(line) {
          if (!line.startsWith(MARK)) return host.log.info({ stream: 'stdout' }, line)
          const reply = JSON.parse(line.slice(MARK.length)) as Reply
          if ('error' in reply) fail(reply.error)
          else done(reply.contracts)
        },
        oversize: () => fail('it is too large.'),
        exited: () => fail('it exited before it finished loading.'),
      })
    })
    const stop = (): Promise<void> => {
      child.kill()
      return child.stop()
    }
    return { answer, stop }
  })
}
