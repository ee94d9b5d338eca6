import { json } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { serve } from '../../support/servers.js'
import { handWritten } from './hand-written.js'

export const SECRET = 'a secret'
export const here = (name: string) => fileURLToPath(new URL(name, import.meta.url))

export const overStdio = (fault: string, ...rest: string[]) => ({
  command: [process.execPath, here('hand-written.js'), fault, ...rest],
  env: { SECRET },
})

export async function overHttp(fault: string, resumable = false) {
  const { receive, worked } = handWritten(fault, { resumable, secret: SECRET })
  const headers: object[] = []
  const url = await serve(async (req, res) => {
    headers.push(req.headers)
    const write = (line: string) => res.writableEnded || res.write(`${line}\n`)
    receive(await json(req), { write, end: () => res.end() })
  })
  return { url, worked, seen: headers }
}
