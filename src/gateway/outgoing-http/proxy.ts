/** Chooses a proxy for an address, by `HTTP_PROXY`, `HTTPS_PROXY` and `NO_PROXY`. */
import { BlockList, isIP } from 'node:net'

/** A proxy would take these to mean its own machine, so they are always reached directly. */
const THIS_MACHINE = 'localhost 127.0.0.0/8 0.0.0.0 ::1 ::'

/** A URL's host name or address, without the brackets of IPv6. */
export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '')

export const portOf = ({ port, protocol }: URL): number =>
  Number(port) || (protocol === 'https:' ? 443 : 80)

/** Gives nothing if the address is reached directly. Throws if the proxy's variable is unusable. */
export function proxyFor(url: URL, env = process.env): URL | undefined {
  const read = (name: string): string => (env[name.toLowerCase()] ?? env[name] ?? '').trim()
  const variable = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY'
  const value = read(variable)
  if (!value) return undefined
  const exempt = `${THIS_MACHINE} ${read('NO_PROXY')}`.toLowerCase().split(/[\s,]+/)
  if (exempt.some((entry) => covers(entry, url))) return undefined

  const address = value.includes('://') ? value : `http://${value}`
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address)
  // The value is not quoted, as it may hold a password.
  throw new Error(
    `${variable} is not an http or https URL. Correct it, or list ${url.hostname} in NO_PROXY`,
  )
}

/** An entry is `*`, a domain with its subdomains, an address or a CIDR range, and may name a port. */
function covers(entry: string, url: URL): boolean {
  if (entry === '*') return true
  const [, name = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? []
  if (port && Number(port) !== portOf(url)) return false

  const host = hostOf(url).replace(/\.$/, '')
  if (!isIP(host)) return `.${host}`.endsWith(`.${name.replace(/^\*?\.|\.$/g, '')}`)
  const [, base = '', bits] = /^\[?([^\]/]+)\]?(?:\/(\d+))?$/.exec(name) ?? []
  const width = isIP(base) === 4 ? 32 : 128
  if (!isIP(base) || Number(bits) > width) return false
  const range = new BlockList()
  range.addSubnet(base, Number(bits ?? width), familyOf(base))
  return range.check(host, familyOf(host))
}

const familyOf = (address: string) => (isIP(address) === 4 ? 'ipv4' : 'ipv6')
