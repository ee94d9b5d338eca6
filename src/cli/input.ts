import { createReadStream } from 'node:fs'
import type { Readable } from 'node:stream'
import { messageOf, refusal } from '../protocol/failures.js'
import { isObject } from '../protocol/json.js'
import type { JsonObject } from '../protocol/messages.js'

/** Far above a gateway's default limit. It only keeps an endless input from filling memory. */
const MAX_BYTES = 256 * 1024 * 1024

/** Reads an object that is given as JSON, as `@file`, or as `-` for stdin. Blank stdin is `{}`. */
export async function readObject(subject: string, argument: string): Promise<JsonObject> {
  const file = argument.startsWith('@') ? argument.slice(1) : undefined
  const name = `The ${subject}${file === undefined ? '' : ` in "${file}"`}`
  let text = argument
  let value: unknown
  try {
    if (argument === '-') text = (await readText(process.stdin)).trim() || '{}'
    else if (file !== undefined) text = await readText(createReadStream(file))
  } catch (cause) {
    throw refusal('invalid_request', `${name} cannot be read: ${messageOf(cause)}.`)
  }
  try {
    value = JSON.parse(text)
  } catch (cause) {
    const advice =
      text === argument ? ` Quote it, as in '{"text":"Hi"}', or name a file as @file.` : ''
    throw refusal('invalid_request', `${name} is not JSON: ${messageOf(cause)}.${advice}`)
  }
  if (isObject(value)) return value
  throw refusal('invalid_request', `${name} must be a JSON object, such as {"text":"Hi"}.`)
}

async function readText(stream: Readable): Promise<string> {
  const chunks: Buffer[] = []
  let bytes = 0
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MAX_BYTES) throw new Error('it is larger than 256 MiB')
    chunks.push(chunk)
  }
  return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks))
}
