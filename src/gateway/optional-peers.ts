import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import satisfies from 'semver/functions/satisfies.js'
import { StartupError } from './startup-error.js'

/**
 * The versions that the gateway works with. package.json takes any, since npm would otherwise refuse
 * to install beside a version that the app uses for something else.
 */
export const SUPPORTED: Record<string, string> = {
  '@a2a-js/sdk': '^1.3.0',
  '@ag-ui/core': '^1.0.5',
  '@ag-ui/encoder': '^1.0.5',
  '@aws-sdk/client-s3': '^3.1194.0',
  '@microsoft/teams.apps': '~2.0.16',
  '@modelcontextprotocol/client': '^2.6.0',
  '@modelcontextprotocol/server': '^2.6.0',
  bullmq: '^6.9.0',
  ioredis: '^6.2.0',
  mqtt: '^5.17.0',
  pg: '^8.23.1',
}

/**
 * Loads a part that imports optional peers, which `packages` lists as `npm install` takes them. If one
 * is missing or of another version, the error gives that command.
 */
export async function withPeers<Part>(
  what: string,
  packages: string,
  load: () => Promise<Part>,
): Promise<Part> {
  const advice = `Run: npm install ${packages}`
  for (const name of packages.split(' ').map((one) => one.replace(/(?!^)@.*/, ''))) {
    const [version, range] = [installedVersion(name), SUPPORTED[name]]
    if (!version || !range || satisfies(version, range, { includePrerelease: true })) continue
    throw new StartupError(`${what} needs ${name} ${range}, but ${version} is installed. ${advice}`)
  }
  try {
    return await load()
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ERR_MODULE_NOT_FOUND') throw cause
    throw new StartupError(`${what} needs a package that is not installed. ${advice}`, { cause })
  }
}

/** Looks in the folders, since a package's `exports` may hide its package.json. */
function installedVersion(name: string): string | undefined {
  const folders = createRequire(import.meta.url).resolve.paths(name) ?? []
  const file = folders.map((folder) => join(folder, name, 'package.json')).find(existsSync)
  return file && (JSON.parse(readFileSync(file, 'utf8')) as { version?: string }).version
}
