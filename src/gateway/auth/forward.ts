import { messageOf, PaperclipError, refusal } from '../../protocol/failures.js'
import { parseJson } from '../../protocol/parse-json.js'
import { OutgoingHttp, readText } from '../outgoing-http/index.js'
import { signedOut } from './claims.js'
import type { Credentials } from './credentials.js'

const TIMEOUT_MS = 5_000
const MAX_REPLY_BYTES = 64 * 1024

/** Asks the user's own app who is signed in. Nothing is remembered, so signing out holds at once. */
export function forwardedLogin(url: string) {
  const http = new OutgoingHttp()

  async function ask({ authorization, cookie }: Credentials): Promise<unknown> {
    const reply = await http.request({
      url,
      headers: { accept: 'application/json', authorization, cookie },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
    const { statusCode } = reply
    if (statusCode === 200) return parseJson(await readText(reply, MAX_REPLY_BYTES))
    reply.discard()
    // Many apps redirect a stranger to their login page. Following would take the cookie along.
    const stranger = [401, 403].includes(statusCode) || (statusCode >= 300 && statusCode < 400)
    if (!stranger) throw new Error(`HTTP ${statusCode}`)
    throw signedOut(`auth.forward_url: HTTP ${statusCode}`)
  }

  return {
    claims: (credentials: Credentials) =>
      ask(credentials).catch((error: unknown) => {
        if (error instanceof PaperclipError) throw error
        // A parser's message quotes the reply, which may hold a session.
        const why = error instanceof SyntaxError ? 'the reply is not JSON' : messageOf(error)
        throw refusal('overloaded', 'The login cannot be checked now. Try again shortly.', {
          cause: `auth.forward_url: ${why}`,
        })
      }),
    close: () => http.close(),
  }
}
