/** A shared store keeps a turn as two JSON texts, its link and its body, so that links are cheap to read. */
import type { StoredTurn, TurnLink } from '../conversation-store.js'

export const linkJsonOf = ({ id, created_at, n, follows, depth, branch_id }: TurnLink): string =>
  JSON.stringify({ id, created_at, n, follows, depth, branch_id })

export const bodyJsonOf = ({ messages, ending }: StoredTurn): string =>
  JSON.stringify({ messages, ending })

export const parseLink = (link: string): TurnLink => JSON.parse(link) as TurnLink

export const parseTurn = (link: string, body: string): StoredTurn =>
  Object.assign(parseLink(link), JSON.parse(body) as Omit<StoredTurn, keyof TurnLink>)
