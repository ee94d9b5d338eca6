/** Which files are a project's sources, and word of their changes. */
import { existsSync, statSync, type Stats } from 'node:fs'
import { basename, dirname, join, resolve, sep } from 'node:path'
import { watch, type FSWatcher } from 'chokidar'
import type { LoadedConfig } from '../../gateway/config/load.js'

/** Only code counts, so an agent may write its data, logs and caches anywhere. */
const CODE = /\.([cm]?[jt]s|[jt]sx|py|rb|php|go|rs|java|kt|cs|exs?|lua|pl|r|jl|sh)$/i
const NOT_SOURCE = /^(\..*|node_modules|__pycache__)$/

export interface Sources {
  /** The configuration, and the contracts that it names. */
  settings: string[]
  /** Programs that a command names by their path, and its scripts. */
  programs: string[]
  /** Folders in which all code counts. */
  folders: string[]
}

export function sourcesOf(file: string, { agents, directory }: LoadedConfig): Sources {
  const sources: Sources = { settings: [resolve(file)], programs: [], folders: [] }
  for (const agent of Object.values(agents)) {
    if (typeof agent.contract === 'string') {
      sources.settings.push(resolve(directory, agent.contract))
    }
    if (agent.type !== 'stdio') continue
    const cwd = resolve(directory, agent.cwd ?? '.')
    sources.folders.push(cwd)
    for (const [index, word] of agent.command.entries()) {
      const isProgram = CODE.test(word) || (index === 0 && word !== basename(word))
      if (isProgram) sources.programs.push(resolve(cwd, word))
    }
  }
  return sources
}

/** Resolves once every source is being watched. */
export async function watchSources(
  { settings, programs, folders }: Sources,
  changed: (path: string) => void,
  failed: (error: unknown) => void,
): Promise<FSWatcher> {
  const named = new Set([...settings, ...programs])
  // A file is watched through its folder, since a save or a build may replace it.
  const roots = new Set([...folders, ...[...named].map(dirname)].filter(isFolder))
  const leadsToRoot = (path: string) =>
    [...roots].some((root) => (root + sep).startsWith(path + sep))
  const inFolder = (path: string) =>
    folders.some(
      (folder) =>
        path.startsWith(join(folder, sep)) &&
        !path
          .slice(folder.length)
          .split(sep)
          .some((part) => NOT_SOURCE.test(part)),
    )
  const isSource = (path: string) => named.has(path) || (CODE.test(path) && inFolder(path))

  function ignored(given: string, stats?: Stats): boolean {
    const path = resolve(given)
    if (named.has(path) || leadsToRoot(path)) return false
    if (!inFolder(path)) return true
    if (stats?.isDirectory()) return existsSync(join(path, 'pyvenv.cfg'))
    return stats !== undefined && !stats.isSymbolicLink() && !CODE.test(path)
  }

  const watcher = watch([...roots], { ignored, ignoreInitial: true, ignorePermissionErrors: true })
  watcher.on('all', (_event, path) => isSource(path) && changed(path)).on('error', failed)
  await new Promise<void>((ready) => watcher.once('ready', ready))
  return watcher
}

const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory()
