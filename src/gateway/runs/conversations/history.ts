/** Puts the earlier turns of a conversation in front of a turn's own messages. */
import type { CompiledAction } from '../../../protocol/compiled-contract.js'
import type { FileStores } from '../../files/holders.js'
import type { StoredTurn } from '../../stores/conversation-store.js'
import type { RunHeader, RunRequest } from '../run.js'
import { EarlierAttachments } from './attachments.js'
import { withoutTools, withTools } from './chat-messages.js'
import { conversationOf, replyOf, type TurnReply, type TurnStores } from './turns.js'

/** What an agent can take. */
interface HistoryLimits {
  /** Absent if its contract is not known. */
  action?: CompiledAction
  turns: number
  /** For the whole request. */
  bytes: number
}

type EarlierTurn = Pick<StoredTurn, 'messages'> & Pick<TurnReply, 'status' | 'parts' | 'failure'>

/** Room for the envelope, the scope token and what else is added as a request is sent. */
const ENVELOPE_BYTES = 1024
/** A history that is larger than this counts against the budget. */
const UNCOUNTED_BYTES = 256 * 1024
/** The codes with which an agent or its model says that it cannot take the input. */
const REFUSALS = new Set(['invalid_payload', 'rejected', 'too_large'])

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value))

export async function withHistory(
  stores: FileStores,
  header: RunHeader,
  request: RunRequest,
  limits: HistoryLimits,
  makeRoom: () => Promise<unknown>,
): Promise<RunRequest> {
  const { input, injected } = request
  const inputWith = (earlier: readonly unknown[]) => ({
    ...input,
    messages: [...earlier, ...(input.messages as unknown[])],
  })
  const fits = (earlier: readonly unknown[]): boolean => !limits.action?.input(inputWith(earlier))
  const { user, agent_id, action, turn } = header
  const room =
    limits.bytes - ENVELOPE_BYTES - bytesOf(request) - 3 * bytesOf([user, agent_id, action])

  const attachments = new EarlierAttachments(stores.files)
  // The newest first.
  const taken: unknown[][] = []
  let used = 0
  for await (const { messages: sent, parts, suspect } of usableTurns(
    stores,
    header,
    limits.turns,
  )) {
    const messages = await attachments.replaceUnusable(sent, suspect)
    // A turn that could never be sent must not shut out those before it.
    const form = [withTools, withoutTools]
      .map((toMessages) => [...messages, ...toMessages(parts)])
      .find((one) => bytesOf(one) <= room && fits(one))
    if (!form) continue
    if ((used += bytesOf(form)) > room) break
    if (used > UNCOUNTED_BYTES) await makeRoom()
    taken.push(form)
  }

  const newest = (count: number): unknown[] => taken.slice(0, count).reverse().flat()
  const count = largestThatFits(taken.length, (count) => fits(newest(count)))
  const told = { omitted_turns: turn!.depth - 1 - count, branch_id: turn!.branch_id }
  return { ...request, input: inputWith(newest(count)), injected: { ...injected, ...told } }
}

/** A contract may limit the number of messages. */
function largestThatFits(most: number, fits: (count: number) => boolean): number {
  if (fits(most)) return most
  let [low, high] = [0, most]
  while (high - low > 1) {
    const middle = (low + high) >> 1
    if (fits(middle)) low = middle
    else high = middle
  }
  return low
}

const failedInSilence = (turn?: EarlierTurn): boolean =>
  turn?.failure?.retryable === false && turn.parts.length === 0

/**
 * Whether its attachments may be what an agent cannot take. Those of a turn that was stopped before
 * its reply have not been tried, and get the benefit of the doubt until a turn fails.
 */
const isSuspect = ({ status, parts }: EarlierTurn, laterFailed: boolean): boolean =>
  status === 'failed' || (status === 'cancelled' && parts.length === 0 && laterFailed)

/**
 * Leaves out a turn whose messages may be what made it fail, since they would then fail every later
 * turn: one that was refused, and two or more in a row that failed with no reply.
 */
async function* usableTurns(
  stores: TurnStores,
  header: RunHeader,
  limit: number,
): AsyncIterable<EarlierTurn & { suspect: boolean }> {
  let laterFailed = false
  let later: EarlierTurn | undefined
  let turn: EarlierTurn | undefined
  const isUsable = (one: EarlierTurn, earlier?: EarlierTurn): boolean =>
    !failedInSilence(one) ||
    !(REFUSALS.has(one.failure!.code) || failedInSilence(later) || failedInSilence(earlier))
  for await (const earlier of earlierTurns(stores, header, limit)) {
    if (turn && isUsable(turn, earlier)) yield { ...turn, suspect: isSuspect(turn, laterFailed) }
    laterFailed ||= turn?.status === 'failed'
    later = turn
    turn = earlier
  }
  if (turn && isUsable(turn)) yield { ...turn, suspect: isSuspect(turn, laterFailed) }
}

/** The last `limit` turns before this one on its branch, the newest first, without those that were deleted. */
async function* earlierTurns(
  stores: TurnStores,
  header: RunHeader,
  limit: number,
): AsyncIterable<EarlierTurn> {
  const key = conversationOf(header)
  for (let n = header.turn!.follows; n > 0 && limit > 0;) {
    const page = await stores.conversations.branch(key, n, limit)
    for (const turn of page) {
      const { status, parts, failure } = turn.ending ?? (await replyOf(stores, key, turn))
      if (turn.messages.length > 0) yield { messages: turn.messages, status, parts, failure }
    }
    n = page.at(-1)?.follows ?? 0
    limit -= page.length
  }
}
