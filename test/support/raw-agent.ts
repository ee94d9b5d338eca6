import type { IncomingMessage, ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import { expect } from 'vitest'
import { envelope } from './caller.js'
import { reservePort, serve } from './servers.js'

export type Script = (attempt: Attempt) => unknown

/** A contract with one action, `work`, which allows anything unless `work` says otherwise. */
export const contractWith = (work: object = {}, version = '1.0.0') => ({
  agent_id: 'worker',
  version,
  actions: { work },
})

export const resumableContract = (work?: object) => ({ ...contractWith(work), resumable: true })

/** One request as the agent received it, and the means to answer it, well or badly. */
export class Attempt {
  readonly receivedAt = performance.now()
  closed = false

  constructor(
    readonly request: any,
    readonly headers: IncomingMessage['headers'],
    readonly response: ServerResponse,
  ) {
    response.setHeader('content-type', 'application/x-ndjson')
    response.on('close', () => (this.closed = true))
  }

  /** Writes a line: a string as it is, anything else as JSON. */
  line(value: unknown) {
    this.response.write(`${typeof value === 'string' ? value : JSON.stringify(value)}\n`)
    return this
  }

  handshake(status = 'accepted', fields: object = {}) {
    const { paperclip_id } = this.request
    const timestamp = new Date().toISOString()
    return this.line(
      envelope('handshake', { paperclip_id, status, timestamp, version: 'v1.2', ...fields }),
    )
  }

  /** An event's envelope, unsent. */
  event(event: string, payload?: unknown, fields: object = {}) {
    return envelope('event', { paperclip_id: this.request.paperclip_id, event, payload, ...fields })
  }

  emit(...args: Parameters<Attempt['event']>) {
    return this.line(this.event(...args))
  }

  begin(handshake?: object) {
    return this.handshake('accepted', handshake).emit('started')
  }

  ask(question_id = 'q1', schema?: object) {
    return this.emit('input_required', { question_id, question: 'Go ahead?', schema })
  }

  complete(data: unknown = {}, fields: object = {}) {
    this.emit('completed', { data, ...fields }).end()
  }

  fail(failure: object = {}) {
    this.emit('failed', { error: 'It broke', ...failure }).end()
  }

  reject(failure?: object) {
    this.handshake('rejected', { failure }).end()
  }

  end() {
    this.response.end()
  }

  /** Drops the connection once what was written has left. */
  cut() {
    this.response.write('\n', () => this.response.destroy())
  }
}

export const echo: Script = (attempt) => attempt.begin().complete(attempt.request.input)
/** Starts, and leaves the rest to the test. */
export const hold: Script = (attempt) => attempt.begin()
/** Like `hold`, and accepts a reattachment. */
export const holdAndResume: Script = (attempt) =>
  'resume_after' in attempt.request ? attempt.handshake() : attempt.begin()
/** Holds the requests whose input says `hold`, and echoes the others. */
export const echoOrHold: Script = (attempt) => (attempt.request.input.hold ? hold : echo)(attempt)

/** An HTTP agent written straight from the protocol, which shares no code with the SDK. */
export async function rawAgent(script = echo, contract: object = contractWith(), port = 0) {
  const url = await serve(async (request, response) => {
    const { type, payload } = (await json(request).catch(() => ({}))) as any
    if (type === 'request') {
      const attempt = new Attempt(payload, request.headers, response)
      agent.attempts.push(attempt)
      await agent.script(attempt)
    } else if (type === 'describe') {
      response.setHeader('content-type', 'application/json')
      response.end(JSON.stringify(envelope('contract', agent.contract)))
    } else {
      if (type === 'cancel') agent.cancels.push(payload)
      else if (type === 'answer') agent.answers.push(payload)
      else agent.notices.push({ type, payload })
      response.writeHead(type === 'answer' ? agent.answerStatus : agent.cancelStatus).end()
    }
  }, port)

  const agent = {
    /** Its entry under `agents`. */
    config: { type: 'http', url },
    script,
    contract,
    cancelStatus: 204,
    answerStatus: 204,
    attempts: [] as Attempt[],
    cancels: [] as any[],
    answers: [] as any[],
    /** Every other message, with its type. */
    notices: [] as any[],
    /** Waits for the request at that position, from 0. */
    async attempt(index = 0) {
      await expect.poll(() => agent.attempts.length).toBeGreaterThan(index)
      return agent.attempts[index]!
    },
  }
  return agent
}

/** An agent that refuses connections until `comeUp` is called. */
export async function downAgent() {
  const { url, port, release } = await reservePort()
  return {
    config: { type: 'http', url },
    comeUp: (script?: Script, contract?: object) =>
      release().then(() => rawAgent(script, contract, port)),
  }
}
