import { messageOf, refusal, type PaperclipError } from '../../protocol/failures.js'

export type Token = string | null | undefined

/** Asked before each request. `refused` says that the gateway turned the last token down. */
export type TokenCallback = (hint: { refused: boolean }) => Token | Promise<Token>

/** Makes a request with a token. `hurried` reuses the last one, for a page that cannot wait. */
export type WithToken = <Reply>(
  request: (token: Token) => Promise<Reply>,
  hurried?: boolean,
) => Promise<Reply>

export function withToken(source: Token | TokenCallback): WithToken {
  if (typeof source !== 'function') return (request) => request(source)
  let last: Token
  let renewal: Promise<Token> | undefined

  const ask = async (refused: boolean) => {
    try {
      return (last = await source({ refused }))
    } catch (cause) {
      // Offline, `fetch` throws a TypeError. That is an outage to ride out, not a sign-out.
      const code = cause instanceof TypeError ? 'network_error' : 'unauthorized'
      throw refusal(code, `The token callback failed: ${messageOf(cause)}`, { cause })
    }
  }

  return async (request, hurried) => {
    if (hurried) return request(last)
    const before = renewal
    await before?.catch(() => {})
    const token = await ask(false)
    try {
      return await request(token)
    } catch (error) {
      if ((error as PaperclipError).code !== 'unauthorized') throw error
      // Requests that are refused together share one renewal: a refresh token may work only once.
      if (renewal === before) renewal = ask(true)
      return request(await renewal)
    }
  }
}
