/** What an admin may read of a service's error. Callers never see it. */
import { clip } from '../../../protocol/json.js'
import type { RestAction } from './settings.js'

const MAX_LENGTH = 1_000
/** A shorter word is more likely "Bearer" or a version than a key. */
const MIN_KEY_LENGTH = 8
/** These are about the gateway's own credentials, which the reply may quote in part. */
const OF_CREDENTIALS = [401, 403, 407]

/** Gives a function that clips a reply, and hides the keys that the configuration has sent. */
export function errorReplyReader(action: RestAction, fixedHeaders: Record<string, string> = {}) {
  const keys = [
    ...Object.values(fixedHeaders),
    ...Object.values(action.headers ?? {}),
    ...Object.values(action.query ?? {}),
    ...new URL(action.url).searchParams.values(),
  ]
    .flatMap((value) => value.split(' '))
    .filter((word) => word.length >= MIN_KEY_LENGTH)
    .flatMap((key) => [key, encodeURIComponent(key)])

  return (status: number, text: string): string | undefined => {
    if (OF_CREDENTIALS.includes(status)) return undefined
    const hidden = keys.reduce((rest, key) => rest.replaceAll(key, '[hidden]'), text.trim())
    // Not every store can hold a NUL, or half of a character.
    return clip(hidden, MAX_LENGTH).replace(/[\0\p{Surrogate}]/gu, '') || undefined
  }
}
