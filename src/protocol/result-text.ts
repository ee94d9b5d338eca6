import { isObject } from './json.js'

/** A result as a chat shows it: its `text`, itself if it is a string, or else a block of JSON. */
export function resultText(data: unknown): string {
  const text = isObject(data) && typeof data.text === 'string' ? data.text : (data ?? '')
  return typeof text === 'string' ? text : '```json\n' + JSON.stringify(text, null, 2) + '\n```'
}
