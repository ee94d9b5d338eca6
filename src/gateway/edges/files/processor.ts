/** Takes one file from the inbox to its response. Each step is safe to repeat after a crash. */
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, PaperclipError } from '../../../protocol/failures.js'
import { envelope, type ResponsePayload, type Version } from '../../../protocol/messages.js'
import type { Caller } from '../../runs/caller.js'
import { replyVersion } from '../caller-message.js'
import type { Site } from '../http/call.js'
import { toErrorPayload } from '../refusals.js'
import { runIdOf } from '../run-ids.js'
import type { Inbox, Saved } from './inbox.js'
import { writeResponse } from './outbox.js'
import { readable } from './paths.js'
import { readContents, toRequest } from './request.js'

const USER = 'files'
const RETRY_MS = 1_000

interface Reply {
  version: Version
  payload: ResponsePayload
  /** No run holds the request, so the file is its only copy. */
  refused: boolean
}

const isFinal = (error: unknown): boolean =>
  error instanceof PaperclipError && error.code !== 'overloaded'

export class FileProcessor {
  readonly #site: Site
  readonly #inbox: Inbox
  readonly #outbox: string
  readonly #caller: Caller
  readonly #deliveries = new Set<Promise<void>>()
  #closed = false

  constructor(site: Site, inbox: Inbox, outbox: string) {
    this.#site = site
    this.#inbox = inbox
    this.#outbox = outbox
    const claims = site.auth.on ? { sub: USER } : undefined
    this.#caller = { user: USER, scopes: [], admin: false, claims }
  }

  /** While `patient`, leaves alone a file that may be half written. Never rejects. */
  async handle(file: Saved, patient: boolean): Promise<'unfinished' | undefined> {
    const reply = await this.#persist(file, 'run a request', () => this.#reply(file, patient))
    if (!reply || reply === 'unfinished') return reply
    const delivery = this.#deliver(file, reply)
    this.#deliveries.add(delivery)
    await delivery
    this.#deliveries.delete(delivery)
  }

  /** Waits for the responses that are being written. Other files stay for the next gateway. */
  async close(): Promise<void> {
    this.#closed = true
    await Promise.all(this.#deliveries)
  }

  async #reply(file: Saved, patient: boolean): Promise<Reply | 'unfinished' | undefined> {
    const { config, service, log } = this.#site
    let version: Version = '1.2'
    let id: string | undefined
    try {
      const contents = await readContents(this.#inbox, file, config.paperclip.max_message_bytes)
      if (!(await this.#inbox.holds(file))) return undefined
      if ('unfinished' in contents) {
        if (patient) return 'unfinished'
        throw contents.unfinished
      }
      version = replyVersion(contents.body)
      const request = toRequest(contents.body, this.#caller)
      const sender = { site: this.#site, caller: this.#caller }
      request.paperclip_id ??= await runIdOf(sender, 'files', contents.identity)
      const started = await service.start(this.#caller, request, {})
      id = started.id
      return { version, payload: await service.response(started), refused: false }
    } catch (error) {
      if (!isFinal(error)) throw error
      return { version, payload: toErrorPayload(log, error, id), refused: !id }
    }
  }

  async #deliver(file: Saved, { version, payload, refused }: Reply): Promise<void> {
    const response = envelope('response', payload, version)
    const written = await this.#persist(file, 'write a response', () =>
      writeResponse(this.#outbox, file.name, response).then(() => true),
    )
    if (!written) return
    await this.#persist(file, 'remove a request', () => this.#inbox.remove(file, refused))
  }

  /** Repeats a step until it works. Gives nothing if the file changes or the edge closes first. */
  async #persist<Result>(
    file: Saved,
    what: string,
    step: () => Promise<Result>,
  ): Promise<Result | undefined> {
    for (let tries = 0; ; tries++) {
      try {
        return (await this.#inbox.holds(file)) ? await step() : undefined
      } catch (error) {
        if (this.#closed || !(await this.#inbox.holds(file).catch(() => true))) return undefined
        const fields = { file: readable(file.name), cause: messageOf(error) }
        if (tries === 0) this.#site.log.warn(fields, `cannot ${what} yet; its file stays`)
      }
      await sleep(RETRY_MS)
      if (this.#closed) return undefined
    }
  }
}
