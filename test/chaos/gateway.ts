import { fileURLToPath } from 'node:url'
import { service, until } from './service.js'

const main = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

export type Gateway = Awaited<ReturnType<typeof service>>

/** A `paperclip serve` that has its address, and is not started yet. */
export const gateway = (configFile: string, logFile: string) =>
  service([main, 'serve', '--config', configFile, '--port', '0'], logFile)

export function ready(url: string): Promise<void> {
  const isReady = async () => (await fetch(`${url}/readyz`).catch(() => undefined))?.ok === true
  return until(`${url} to be ready`, isReady)
}
