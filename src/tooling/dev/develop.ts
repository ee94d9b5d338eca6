import { relative } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { FSWatcher } from 'chokidar'
import { loadConfig, type LoadedConfig } from '../../gateway/config/load.js'
import { openGateway, type Gateway } from '../../gateway/gateway.js'
import { messageOf } from '../../protocol/failures.js'
import { warnOfLowSpace } from '../doctor/store.js'
import { Edits } from './edits.js'
import { readableLog } from './readable-log.js'
import { Restarts } from './restarts.js'
import { sourcesOf, watchSources, type Sources } from './watch.js'

/** What a reload takes up. Every other section is read once. */
const RELOADED = new Set(['agents', 'contracts', 'resources', 'schedules', 'webhooks'])

const readOnce = (config: LoadedConfig) =>
  (Object.keys(config) as (keyof LoadedConfig)[]).filter((key) => !RELOADED.has(key))

/** Runs a gateway that follows its project's files, until `signal` aborts. */
export async function develop(
  file: string,
  address: { port?: number; host?: string },
  say: (text: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const first = loadConfig(file)
  const restarts = new Restarts(say)
  const edits = new Edits(say)
  signal.addEventListener('abort', () => restarts.giveUp())
  let sources: Sources | undefined
  let watcher: FSWatcher | undefined
  let gateway: Gateway | undefined

  function changed(path: string): void {
    const isCode = !sources!.settings.includes(path)
    if (isCode) restarts.codeChanged()
    edits.add(relative('.', path), isCode)
  }

  async function follow(config: LoadedConfig): Promise<void> {
    const next = sourcesOf(file, config)
    if (isDeepStrictEqual(next, sources)) return
    sources = next
    const old = watcher
    watcher = await watchSources(next, changed, (error) => {
      say(`Some edits will be missed: ${messageOf(error)}`)
    })
    await old?.close()
  }

  async function reload(running: Gateway): Promise<void> {
    try {
      const config = loadConfig(file)
      await follow(config)
      await running.reload()
      const stale = readOnce({ ...first, ...config }).filter(
        (key) => !isDeepStrictEqual(config[key], first[key]),
      )
      if (stale.length > 0) say(`To apply the change to ${stale.join(' and ')}, restart this.`)
    } catch (error) {
      say(`${messageOf(error)}\nThe last good configuration and its agents keep serving.`)
    }
  }

  try {
    await follow(first)
    gateway = await openGateway(file, { log: readableLog(say) }, async (specs, { agents }) =>
      signal.aborted ? specs : restarts.choose(specs, (id) => agents[id]!.type === 'stdio'),
    )
    warnOfLowSpace(first, say)
    const url = await gateway.listen(address)
    say(`Paperclip is at ${url}, and its console at ${url}/console. Watching for edits.`)
    for (let batch; (batch = await edits.next(signal));) {
      say(`Changed: ${batch[0]}${batch.length > 1 ? ` and ${batch.length - 1} more` : ''}`)
      await reload(gateway)
    }
  } finally {
    await watcher?.close()
    await gateway?.close()
  }
}
