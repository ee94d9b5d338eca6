/**
 * Serves a page that the build has made into one file, with its script and style inside. It links
 * to nothing, so it works under any path prefix, with or without a trailing slash.
 */
import { createHash } from 'node:crypto'
import { readFile } from 'node:fs/promises'
import { promisify } from 'node:util'
import { gzip } from 'node:zlib'
import type { Route } from './call.js'

const digest = (text: string): string => createHash('sha256').update(text).digest('base64')

async function load(name: string) {
  // The same path from src/ and from dist/.
  const file = new URL(`../../../../dist/pages/${name}.html`, import.meta.url)
  const html = await readFile(file, 'utf8')
  const only = (inline: RegExp) => `'sha256-${digest(inline.exec(html)![1]!)}'`
  const policy = [
    "default-src 'none'",
    `script-src ${only(/<script type="module">(.*?)<\/script>/s)}`,
    `style-src ${only(/<style>(.*?)<\/style>/s)}`,
    "connect-src 'self'",
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ]
  const headers = {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': policy.join('; '),
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'same-origin',
    'cache-control': 'no-cache',
    vary: 'accept-encoding',
    etag: `W/"${digest(html)}"`,
  }
  return { headers, html, zipped: await promisify(gzip)(html) }
}

export function builtPage(name: string): Route['handle'] {
  let page: Awaited<ReturnType<typeof load>> | undefined
  return async ({ request, response }) => {
    const { headers, html, zipped } = (page ??= await load(name))
    if (request.headers['if-none-match'] === headers.etag) response.writeHead(304, headers).end()
    else if (/\bgzip\b/.test(String(request.headers['accept-encoding']))) {
      response.writeHead(200, { ...headers, 'content-encoding': 'gzip' }).end(zipped)
    } else response.writeHead(200, headers).end(html)
  }
}
