import { spawn } from 'node:child_process'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished } from 'vitest'
import { newPaperclipId } from '../../src/protocol/names.js'

export const message = (type: string, payload: object = {}) => ({ version: '1.2', type, payload })

export const request = (action: string, input = {}, fields = {}): any =>
  message('request', {
    agent_id: 'any-name',
    action,
    input,
    paperclip_id: newPaperclipId(),
    attempt: 1,
    ...fields,
  })

export const cancelOf = ({ payload: { paperclip_id, attempt } }: any, fields = {}) =>
  message('cancel', { paperclip_id, attempt, ...fields })

/** Each handshake's status, and each event's name. */
export const outline = (messages: any[]) =>
  messages.flat().map(({ payload }) => payload.event ?? payload.status)

export function startChild(transport: 'http' | 'stdio') {
  const script = fileURLToPath(new URL('child.ts', import.meta.url))
  const child = spawn(process.execPath, ['--import', 'tsx', script, transport])
  onTestFinished(() => void child.kill('SIGKILL'))
  return child
}

/** The input of a `block` run, and the way to let it finish. */
export function gate() {
  const folder = mkdtempSync(join(tmpdir(), 'paperclip-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const until_file = join(folder, 'open')
  return { input: { until_file }, open: () => writeFileSync(until_file, '') }
}
