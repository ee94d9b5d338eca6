import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { findProgram } from './programs.js'

export const nginx = findProgram('nginx')

/** Starts nginx with these lines in its `http` block, and gives what stops it. It needs no test runner. */
export function spawnNginx(folder: string, http: string, errorLog = 'stderr') {
  if (!nginx) throw new Error('nginx is not installed.')
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; error_log ${errorLog};
    events { worker_connections 1024; }
    http {
      access_log off;
      ${paths.map((name) => `${name}_temp_path ${name};`).join(' ')}
      ${http}
    }`,
  )
  const child = spawn(nginx, ['-p', folder, '-c', 'nginx.conf'], {
    stdio: ['ignore', 'ignore', 'inherit'],
  })
  const exited = once(child, 'exit')
  return async () => {
    child.kill()
    await exited
  }
}
