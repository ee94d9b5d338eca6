/**
 * A task's artifacts, and their text as deltas. An agent may replace an artifact, and a delta
 * cannot be taken back, so text is passed on only once it is appended to, or the task is done.
 */
import type { Artifact, Message, Part, TaskArtifactUpdateEvent } from '@a2a-js/sdk'
import type { JsonObject } from '../../../protocol/messages.js'
import { resultText } from '../../../protocol/result-text.js'
import { CHAT } from '../foreign/contracts.js'
import { tooLarge, type Job, type Result } from '../foreign/service.js'
import { textOf } from './message.js'

const WITHDRAWN = '\n\n[The agent withdrew the text above.]\n\n'

interface Held {
  artifact_id: string
  name?: string
  description?: string
  parts: JsonObject[]
  text: string
  bytes: number
}

const sizeOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value))

export class Artifacts {
  readonly #job: Job
  readonly #maxBytes: number
  readonly #held = new Map<string, Held>()
  /** The ids of those whose last chunk has come. */
  readonly #whole = new Set<string>()
  #bytes = 0
  /** What the deltas have said since the last withdrawal, and the artifact that they end with. */
  #shown = ''
  #live?: Held

  constructor(job: Job, maxBytes: number) {
    this.#job = job
    this.#maxBytes = maxBytes
  }

  update({ artifact, append, lastChunk }: TaskArtifactUpdateEvent): void {
    if (!artifact) return
    const earlier = this.#held.get(artifact.artifactId)
    const held = append && earlier ? earlier : this.#begin(artifact)
    const piece = this.#add(held, artifact.parts)
    if (lastChunk) this.#whole.add(held.artifact_id)
    if (!append && earlier) this.#replaced()
    else if (append && piece) this.#grew(held, piece)
  }

  /** Takes the artifacts of a whole task. An agent may leave them all out. */
  restore(artifacts: Artifact[]): void {
    if (artifacts.length === 0) return
    this.#held.clear()
    this.#bytes = 0
    for (const artifact of artifacts) this.#add(this.#begin(artifact), artifact.parts)
    this.#replaced()
  }

  /** The action's result. `last` is the agent's closing message, or its only one. */
  finish(last: Message | undefined, ids: JsonObject): Result {
    let text = this.#text() || textOf(last?.parts)
    if (last?.parts.some(({ content }) => content?.$case !== 'text')) {
      this.#add(this.#begin({ artifactId: last.messageId }), last.parts)
    }
    const artifacts = [...this.#held.values()].map(({ artifact_id, name, description, parts }) => ({
      artifact_id,
      name,
      description,
      parts,
    }))
    const data = artifacts.flatMap(({ parts }) => parts).findLast((part) => 'data' in part)?.data
    const isChat = this.#job.request.action === CHAT
    if (isChat) text ||= resultText(data)
    const output = { text, data, artifacts, ...ids }
    if (sizeOf(output) > this.#maxBytes) throw tooLarge(this.#maxBytes)
    this.#reach(text)
    return { data: isChat ? { ...output, finish_reason: 'stop', usage: null } : output }
  }

  #begin({ artifactId: artifact_id, ...given }: Partial<Artifact> & { artifactId: string }): Held {
    const about = { name: given.name || undefined, description: given.description || undefined }
    const held: Held = { artifact_id, ...about, parts: [], text: '', bytes: 0 }
    this.#bytes -= this.#held.get(artifact_id)?.bytes ?? 0
    this.#held.set(artifact_id, held)
    this.#count(held, sizeOf({ artifact_id, ...about }))
    return held
  }

  /** Joins neighbouring text parts, and gives the text that was added. */
  #add(held: Held, parts: Part[]): string {
    for (const { content, filename, mediaType } of parts) {
      if (!content) continue
      const last = held.parts.at(-1)
      if (content.$case === 'text' && !filename && typeof last?.text === 'string') {
        last.text += content.value
        this.#count(held, Buffer.byteLength(content.value))
        continue
      }
      const part = {
        [content.$case]:
          content.$case === 'raw' ? content.value.toString('base64') : (content.value as unknown),
        filename: filename || undefined,
        media_type: mediaType || undefined,
      }
      held.parts.push(part)
      this.#count(held, sizeOf(part))
    }
    const piece = textOf(parts, '')
    held.text += piece
    return piece
  }

  #count(held: Held, bytes: number): void {
    held.bytes += bytes
    if ((this.#bytes += bytes) > this.#maxBytes) throw tooLarge(this.#maxBytes)
  }

  /** Texts are shown in the order of their artifacts, so each waits for those before it. */
  #grew(held: Held, piece: string): void {
    if (held === this.#live) return this.#show(piece)
    const texts: string[] = []
    for (const other of this.#held.values()) {
      if (other.text) texts.push(other.text)
      if (other === held) break
      if (other.text && !this.#whole.has(other.artifact_id)) return
    }
    this.#reach(texts.join('\n\n'))
    this.#live = held
  }

  #replaced(): void {
    this.#live = undefined
    if (this.#shown) this.#withdrawUnlessIn(this.#text())
  }

  #text(): string {
    return [...this.#held.values()].flatMap(({ text }) => text || []).join('\n\n')
  }

  #reach(text: string): void {
    this.#withdrawUnlessIn(text)
    this.#show(text.slice(this.#shown.length))
  }

  #withdrawUnlessIn(text: string): void {
    if (text.startsWith(this.#shown)) return
    this.#job.emit('delta', { text: WITHDRAWN })
    this.#shown = ''
  }

  #show(text: string): void {
    this.#shown += text
    if (text) this.#job.emit('delta', { text })
  }
}
