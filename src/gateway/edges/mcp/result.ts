import type { CallToolResult } from '@modelcontextprotocol/server'
import { isObject } from '../../../protocol/json.js'
import type { ResponsePayload } from '../../../protocol/messages.js'

const PARTIAL = 'This result is partial: the agent did only some of the work.'

const texts = (...lines: string[]) => lines.map((text) => ({ type: 'text' as const, text }))

/** A model may see only the text, so all that it must know is there. */
export function toResult(response: ResponsePayload, hasSchema: boolean): CallToolResult {
  const _meta = { 'paperclip/response': { status: response.status, metadata: response.metadata } }
  if (response.status === 'error') {
    const { code, error, traceback_id } = response.metadata
    const content = texts(`${error}\n(code: ${code}, traceback_id: ${traceback_id})`)
    return { isError: true, content, _meta }
  }
  const { data = null, status, metadata } = response
  const content = texts(typeof data === 'string' ? data : JSON.stringify(data))
  if (metadata.served_by) {
    content.push(...texts(`The agent failed, and its fallback "${metadata.served_by}" gave this.`))
  }
  // It need not fit the output schema, and MCP allows that only of an error.
  if (status === 'partial')
    return { isError: true, content: [...texts(PARTIAL), ...content], _meta }
  return { content, ...((hasSchema || isObject(data)) && { structuredContent: data }), _meta }
}
