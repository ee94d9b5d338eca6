import { accessSync, constants } from 'node:fs'
import { delimiter, join } from 'node:path'
import { postgresFolder } from './postgres-programs.js'

/**
 * The path of a system program that a test needs, for `describe.skipIf(!path)`.
 * In CI a missing program is a failure, never a skip.
 */
export function findProgram(...names: string[]): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
  if (postgresFolder) folders.push(postgresFolder)
  for (const path of names.flatMap((name) => folders.map((folder) => join(folder, name)))) {
    try {
      accessSync(path, constants.X_OK)
      return path
    } catch {
      continue
    }
  }
  if (process.env.CI) throw new Error(`${names[0]} is not installed. See .ci/run.`)
  console.warn(`${names[0]} is not installed: skipping the tests that need it.`)
  return undefined
}
