import { createHash, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'

/** What a caller has shown, by whichever transport. A URL is never a source. */
export interface Credentials {
  /** As in the HTTP header: `Bearer <token>`. */
  authorization?: string
  cookie?: string
  /** The HTTP request or upgrade, for an app's own `authenticate`. */
  request?: IncomingMessage
}

export function bearerOf({ authorization = '' }: Credentials): string | undefined {
  return /^bearer +(\S.*)$/i.exec(authorization)?.[1]
}

export function cookieOf({ cookie = '' }: Credentials, name: string): string | undefined {
  const pair = cookie.split(';').find((one) => one.trimStart().startsWith(`${name}=`))
  return pair
    ?.trim()
    .slice(name.length + 1)
    .replace(/^"(.*)"$/, '$1')
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest()

/** Takes as long for a near miss as for a far one, whatever the lengths. */
export const isSameSecret = (given: string, secret: string): boolean =>
  timingSafeEqual(digest(given), digest(secret))
