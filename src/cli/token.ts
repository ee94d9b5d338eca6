import { Command, InvalidArgumentError } from 'commander'
import { WrongCall } from '../tooling/wrong-call.js'
import { examples } from './options.js'
import { print } from './terminal.js'

interface TokenOptions {
  config: string
  user: string
  tenant?: string
  scope?: string[]
  expiresIn: number
}

const SECONDS: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600, d: 86_400 }

export function tokenCommand(): Command {
  return new Command('token')
    .description("Print a token for development, signed with the gateway's auth.jwt.secret.")
    .option('-c, --config <file>', 'gives the secret, issuer and audience', 'paperclip.yaml')
    .option('--user <id>', "the token's sub", filled, 'dev')
    .option('--tenant <id>', 'the value of auth.tenant_claim', filled)
    .option('--scope <names...>', 'such as paperclip:admin')
    .option('--expires-in <time>', 'seconds, or such as 15m, 12h or 7d', readSeconds, 3600)
    .addHelpText('after', examples('token --user ada --scope paperclip:admin --expires-in 12h'))
    .action(mint)
}

function filled(text: string): string {
  if (text) return text
  throw new InvalidArgumentError('It must not be empty.')
}

function readSeconds(text: string): number {
  const [, count, unit] = /^([1-9]\d{0,8}) ?([smhd]?)$/.exec(text.toLowerCase()) ?? []
  if (count) return Number(count) * SECONDS[unit!]!
  throw new InvalidArgumentError('Give a number of seconds, or a time such as 15m, 12h or 7d.')
}

async function authSettings(file: string) {
  const { loadConfig } = await import('../gateway/config/load.js')
  const { auth } = loadConfig(file)
  return auth === 'none' ? undefined : auth
}

async function mint(options: TokenOptions): Promise<void> {
  const { jwt, tenant_claim } = (await authSettings(options.config)) ?? {}
  if (!jwt?.secret) {
    const advice = jwt ? 'Get a token from the owner of jwks_url' : 'Add one'
    throw new WrongCall(`${options.config} has no auth.jwt.secret to sign with. ${advice}.`)
  }
  if (options.tenant && !tenant_claim) {
    throw new WrongCall(`${options.config} has no auth.tenant_claim for --tenant to fill. Add one.`)
  }
  const { SignJWT } = await import('jose')
  const { writeClaim } = await import('../gateway/auth/claim-names.js')
  const iat = Math.floor(Date.now() / 1000)
  const claims = { sub: options.user, iss: jwt.issuer, iat, exp: iat + options.expiresIn }
  if (options.tenant) writeClaim(claims, tenant_claim!, options.tenant)
  if (options.scope) writeClaim(claims, jwt.scope_claim ?? 'scope', options.scope.join(' '))
  if (jwt.audience) writeClaim(claims, jwt.audience_claim ?? 'aud', jwt.audience)
  const token = await new SignJWT(claims)
    .setProtectedHeader({ alg: 'HS256', typ: 'JWT' })
    .sign(new TextEncoder().encode(jwt.secret))
  print(token)
}
