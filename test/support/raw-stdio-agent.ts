import { spawnSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { findProgram } from './programs.js'

export const ps = findProgram('ps')
const child = fileURLToPath(new URL('raw-stdio-child.js', import.meta.url))

/** The entry under `agents` for raw-stdio-child.js. */
export const stdioAgent = (settings: object = {}) => ({
  type: 'stdio',
  command: [process.execPath, child],
  ...settings,
})

/** False for a process that has ended, even if nobody has reaped it yet. */
export function isRunning(pid: number): boolean {
  const { stdout } = spawnSync(ps!, ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' })
  return /^[^Z]/.test(stdout.trim())
}
