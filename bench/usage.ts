/** What a process uses, as Linux tells it. Elsewhere each figure is NaN. */
import { readdirSync, readFileSync } from 'node:fs'

const TICK_MS = 10

const read = (pid: number, file: string) =>
  process.platform === 'linux' ? readFileSync(`/proc/${pid}/${file}`, 'utf8') : ''

/** User and system time so far, of all its threads. */
export function cpuMs(pid: number): number {
  const [user, system] = read(pid, 'stat').split(') ').at(-1)!.split(' ').slice(11)
  return (Number(user) + Number(system)) * TICK_MS
}

/** How many files and sockets it has open. */
export const openFiles = (pid: number): number =>
  process.platform === 'linux' ? readdirSync(`/proc/${pid}/fd`).length : NaN

export const residentMb = (pid: number): number =>
  Number(/^VmRSS:\s*(\d+)/m.exec(read(pid, 'status'))?.[1]) / 1024
