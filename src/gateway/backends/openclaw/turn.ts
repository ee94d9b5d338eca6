/** One turn of the agent, followed across broken connections. */
import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../protocol/failures.js'
import { Lost, type Job, type Result } from '../foreign/service.js'
import type { SharedSocket } from './shared-socket.js'
import { resultOf, type Outcome } from './outcome.js'
import type { Session } from './session.js'
import type { Reply, Socket } from './socket.js'
import { Transcript } from './transcript.js'

/** OpenClaw's own limit comes after the run's, and stops a turn that the gateway could not. */
const MARGIN_S = 5
const WAIT_MS = 30_000
const POLL_MS = 250

export async function takeTurn(
  job: Job,
  shared: SharedSocket,
  socket: Socket,
  session: Session,
  token: string,
): Promise<Result> {
  const { message, sessionKey, label } = session
  // OpenClaw answers a key that it has seen with the old outcome, whoever sends it.
  const runId = randomUUID()
  const timeout = Math.ceil(job.request.meta!.timeout_ms! / 1000) + MARGIN_S
  const attachments = session.attachments.length > 0 ? session.attachments : undefined
  const params = { message, attachments, sessionKey, label, idempotencyKey: runId, timeout }
  const transcript = new Transcript(job, token)
  job.sharesPause(shared.reading)
  shared.listeners.set(runId, (event) => transcript.hear(event))

  let accepted = false
  let reply!: Promise<Reply<Outcome>>
  // An abort that overtook the acceptance would find nothing to stop.
  const sent = new Promise((resolve) => {
    reply = socket.request('agent', params, () => {
      resolve((accepted = true))
      job.started()
    })
    reply.then(resolve, resolve)
  })
  const abort = () => shared.abort(sessionKey, runId, sent)
  job.signal.addEventListener('abort', abort)

  try {
    const last = await reply.catch((error: unknown) => {
      if (!accepted) throw error
      transcript.missedEvents = true
      return rejoin(shared, runId, socket.bootId, job.signal)
    })
    const result = resultOf(last, accepted, transcript)
    // If this fails, the next turn only begins a new session.
    await session.completed?.(socket, transcript.text).catch(() => {})
    return result
  } catch (error) {
    if (error instanceof Lost && error.closure.how === 'broken' && !job.signal.aborted) abort()
    throw error
  } finally {
    transcript.meter.end()
    job.signal.removeEventListener('abort', abort)
    shared.listeners.delete(runId)
  }
}

/** Waits for the outcome on a new connection, which also gets the turn's later text. */
async function rejoin(
  shared: SharedSocket,
  runId: string,
  bootId: string | undefined,
  signal: AbortSignal,
): Promise<Reply<Outcome>> {
  const broken = (what: string, cause?: string) => new Lost({ how: 'broken', what, cause })
  let socket: Socket | undefined
  for (;;) {
    signal.throwIfAborted()
    socket ??= await shared.reconnect().catch((error: unknown) => {
      throw broken('lost its connection', messageOf(error))
    })
    if (socket.bootId !== bootId) throw broken('restarted during the turn')
    let reply: Reply<Outcome> | undefined
    try {
      reply = await outcomeOf(socket, runId)
    } catch {
      socket = undefined
    }
    if (reply) return reply
    await sleep(POLL_MS, undefined, { signal })
  }
}

/** Gives undefined while the turn is still going. */
async function outcomeOf(socket: Socket, runId: string): Promise<Reply<Outcome> | undefined> {
  const waited = await socket.request<Outcome>('agent.wait', { runId, timeoutMs: WAIT_MS })
  const { status, endedAt } = waited.payload ?? {}
  // A timeout with no end is that of the wait, not of the turn.
  if (status === 'pending' || (status === 'timeout' && !endedAt)) return undefined
  if (status !== 'ok') return waited
  // `agent.wait` cuts a long reply short, but repeating the key gives the whole stored outcome.
  // The repeat names no real agent, so that it cannot start a turn if the key has been forgotten.
  const repeat = { idempotencyKey: runId, message: '-', agentId: `none-${runId}` }
  const stored = await socket.request<Outcome>('agent', repeat)
  const going = ['in_flight', 'accepted'].includes(stored.payload?.status ?? '')
  return going ? undefined : stored
}
