import { request } from 'node:http'
import { createRequire } from 'node:module'
import { basename, extname, join } from 'node:path'
import { pipeline } from 'node:stream'
import { build } from 'esbuild'
import express, { type RequestHandler } from 'express'

const { resolve } = createRequire(import.meta.url)

/** Serves the demo, and passes every other request to the gateway, so that they share an origin. */
export async function demoServer(gateway: URL) {
  const { outputFiles } = await build({
    absWorkingDir: import.meta.dirname,
    entryPoints: { index: 'index.html', main: 'main.tsx' },
    loader: { '.html': 'copy' },
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    outdir: '.',
    allowOverwrite: true,
    write: false,
  })

  const files = express.Router()
  // Under any other host name the request goes on to the gateway, which refuses it.
  files.use(({ hostname }, _, next) =>
    /^(localhost|127\.0\.0\.1)$/i.test(hostname) ? next() : next('router'),
  )
  for (const { path, contents } of outputFiles) {
    const address = `/${basename(path)}`.replace('index.html', '')
    files.get(address, (_, response) => void response.type(extname(path)).send(contents))
  }
  files.use('/data', express.static(join(resolve('vega-datasets'), '../../data')))

  return express().disable('x-powered-by').use(files, passTo(gateway))
}

/** Headers go unchanged, so the gateway's checks of `Host` and `Origin` still hold. */
function passTo(gateway: URL): RequestHandler {
  return (incoming, response) => {
    const { method, url: path, headers } = incoming
    const outgoing = request(gateway, { method, path, headers }, (reply) => {
      response.writeHead(reply.statusCode!, reply.headers).flushHeaders()
      pipeline(reply, response, () => {})
    })
    outgoing.on('error', () => response.destroy())
    response.on('close', () => outgoing.destroy())
    incoming.pipe(outgoing)
  }
}
