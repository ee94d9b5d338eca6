import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { tempFolder } from './folder.js'
import { findProgram } from './programs.js'
import { reservePort } from './servers.js'

export const nginx = findProgram('nginx')

/** A real nginx on loopback, with its default proxy settings plus `directives`. */
export async function startNginx(upstream: string, directives = ''): Promise<string> {
  const folder = tempFolder()
  const { port, url, release } = await reservePort()
  const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi']
  writeFileSync(
    join(folder, 'nginx.conf'),
    `daemon off; master_process off; pid nginx.pid; error_log stderr;
    events {}
    http {
      access_log off;
      ${paths.map((name) => `${name}_temp_path ${name};`).join(' ')}
      server { listen 127.0.0.1:${port}; location / { proxy_pass ${upstream}; ${directives} } }
    }`,
  )
  await release()
  const child = spawn(nginx!, ['-p', folder, '-c', 'nginx.conf'], {
    stdio: ['ignore', 'ignore', 'inherit'],
  })
  const exited = once(child, 'exit')
  onTestFinished(async () => {
    child.kill()
    await exited
  })
  await expect.poll(async () => (await fetch(`${url}/healthz`)).status).toBe(200)
  return url
}
