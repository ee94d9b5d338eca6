import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { tempFolder } from './folder.js'
import { findProgram } from './programs.js'

export const openssl = findProgram('openssl')

/** The files of a new private authority, and of a certificate from it for `localhost` alone. */
export function privateAuthority() {
  const cwd = tempFolder()
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
  const make = (more: string) =>
    execFileSync(openssl!, `${request} ${more}`.split(' '), { cwd, stdio: 'pipe' })
  make('-subj /CN=authority -keyout ca.key -out ca.pem')
  make(
    '-subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key ' +
      '-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE',
  )
  return { ca: join(cwd, 'ca.pem'), key: join(cwd, 'key.pem'), cert: join(cwd, 'cert.pem') }
}
