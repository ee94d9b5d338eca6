/** A reply's body, read as its headers declare. */
import { Duplex } from 'node:stream'
import { TextDecoderStream, TextEncoderStream } from 'node:stream/web'
import zlib from 'node:zlib'
import type { Dispatcher } from 'undici'
import { clip } from '../../protocol/json.js'

export type ReplyHeaders = Dispatcher.ResponseData['headers']

export interface Reply {
  statusCode: number
  headers: ReplyHeaders
  /** Decompressed, and in UTF-8. Read it or call `discard`. It gives all that came before a break. */
  body: AsyncIterable<Buffer>
  /** Gives up the rest of the body. */
  discard(): void
}

/** The reply came, but cannot be taken. The message completes "The agent …", and is safe to show. */
export class UnreadableReply extends Error {}

export class ReplyTooLarge extends UnreadableReply {
  constructor(maxBytes: number) {
    super(`sent a message of more than ${maxBytes} bytes`)
  }
}

const MAX_CODINGS = 2
const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH } = zlib.constants

// With `finishFlush`, a body that is empty or cut short gives what it has.
const gunzip = () => zlib.createGunzip({ finishFlush: Z_SYNC_FLUSH })
const DECOMPRESSORS = new Map<string, (() => Duplex) | undefined>([
  ['gzip', gunzip],
  ['x-gzip', gunzip],
  ['deflate', () => zlib.createInflate({ finishFlush: Z_SYNC_FLUSH })],
  ['br', () => zlib.createBrotliDecompress({ finishFlush: BROTLI_OPERATION_FLUSH })],
  // Node has it from 22.15.
  ['zstd', (zlib as { createZstdDecompress?: () => Duplex }).createZstdDecompress],
])

/** The streams that turn a body into plain UTF-8, in order. Most replies need none. */
export function decodersFor(headers: ReplyHeaders): Duplex[] {
  const encoding = headers['content-encoding']
  const decoders = encoding ? decompressorsFor(String(encoding)) : []
  const charset = /;\s*charset="?([^\s";,]+)/i.exec(String(headers['content-type']))?.[1]
  if (charset && !/^utf-?8$/i.test(charset)) decoders.push(transcoderFrom(charset))
  return decoders
}

function decompressorsFor(encoding: string): Duplex[] {
  // As for `fetch`, a word that names no compression, such as `identity`, changes nothing.
  const words = encoding.toLowerCase().split(/[\s,]+/)
  const makers = words.filter((word) => DECOMPRESSORS.has(word)).map((w) => DECOMPRESSORS.get(w))
  if (makers.length > MAX_CODINGS || makers.includes(undefined)) {
    throw new UnreadableReply(`sent the unsupported Content-Encoding "${clip(encoding, 40)}"`)
  }
  return makers.reverse().map((make) => make!())
}

function transcoderFrom(charset: string): Duplex {
  try {
    const { readable, writable } = new TextDecoderStream(charset, { fatal: true })
    return Duplex.fromWeb({ writable, readable: readable.pipeThrough(new TextEncoderStream()) })
  } catch {
    throw new UnreadableReply(`sent the unknown charset "${clip(charset, 40)}"`)
  }
}

/** The whole body. The limit holds after decompression, and reading stops as soon as it is passed. */
export async function readText({ statusCode, body }: Reply, maxBytes: number): Promise<string> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of body) {
    if ((size += chunk.length) > maxBytes) throw new ReplyTooLarge(maxBytes)
    chunks.push(chunk)
  }
  try {
    // An error page is worth having with a wrong character in it. A result is not.
    return new TextDecoder('utf-8', { fatal: statusCode < 300 }).decode(Buffer.concat(chunks))
  } catch {
    throw new UnreadableReply('sent text that is not UTF-8, and names no other charset')
  }
}
