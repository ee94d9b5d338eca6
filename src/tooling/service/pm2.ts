import { basename, dirname } from 'node:path'
import type { Service } from './service.js'

export function pm2File({ name, node, script, args, path, stopMs }: Service): string {
  const app = {
    name,
    // pm2 gives a script with a space in it to a shell, so its folder goes in `cwd`.
    cwd: dirname(script),
    script: basename(script),
    interpreter: node,
    args,
    env: { PATH: path },
    // One gateway owns one store.
    exec_mode: 'fork',
    restart_delay: 2_000,
    // The signal goes to the gateway alone, so that its agents can finish their runs.
    treekill: false,
    kill_timeout: stopMs,
  }
  return JSON.stringify({ apps: [app] }, null, 2)
}
