/** Checks the arguments of `run.save`. The scripted client shares this, so it runs in a browser too. */
import type { Upload } from '../client/files/types.js'
import { UNKNOWN_TYPE } from '../client/files/uploads.js'
import { clip } from '../protocol/json.js'
import { misuse } from './agent-error.js'
import type { FileBody, SaveOptions } from './run.js'

const MEDIA_TYPE = /^[\w!#$&^.+-]+\/[\w!#$&^.+-]+ *(;[ -~]*)?$/

export function toUpload(name: string, body: FileBody, options: SaveOptions = {}): Upload {
  if (typeof name !== 'string' || !name)
    throw misuse('run.save needs a name, such as "report.csv".')
  const own = typeof body === 'string' ? 'text/plain' : body instanceof Blob && body.type
  const type = options.type ?? (own || UNKNOWN_TYPE)
  if (!MEDIA_TYPE.test(type)) {
    throw misuse(`run.save needs a media type, such as "text/csv", not "${clip(String(type))}".`)
  }
  if (body instanceof Blob) return { name, type, body }
  if (typeof body === 'string' || body instanceof ArrayBuffer || ArrayBuffer.isView(body)) {
    return { name, type, body: new Blob([body as BlobPart]) }
  }
  if (Symbol.asyncIterator in Object(body)) return { name, type, body: streamOf(body) }
  throw misuse('run.save takes a string, bytes, a Blob or a stream.')
}

function streamOf(pieces: Extract<FileBody, ReadableStream | AsyncIterable<unknown>>) {
  const iterator = (pieces as AsyncIterable<unknown>)[Symbol.asyncIterator]()
  return new ReadableStream<Uint8Array>({
    async pull(controller) {
      const next = await iterator.next()
      const piece: unknown = next.value
      if (next.done) controller.close()
      else if (typeof piece === 'string') controller.enqueue(new TextEncoder().encode(piece))
      else if (piece instanceof Uint8Array) controller.enqueue(piece)
      else throw new TypeError('A stream must give strings or bytes.')
    },
    cancel: async () => void (await iterator.return?.()),
  })
}
