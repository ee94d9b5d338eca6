import { isEnding } from '../protocol/flow.js'
import type { Progress, RunEvent } from '../protocol/messages.js'
import { line, plain } from './terminal.js'

const BAR_WIDTH = 20

export const closesQuestion = (event: string): boolean =>
  event === 'answered' || event === 'retrying' || isEnding(event)

/** Shows a run on a terminal: its text as it streams and, between lines of that, its progress. */
export function liveView(terminal: NodeJS.WriteStream) {
  let progress: Progress = {}
  let midLine = false
  let asking = false

  function write(text: string): void {
    terminal.write((midLine ? '' : '\r\x1b[K') + text)
    if (text) midLine = !text.endsWith('\n')
  }

  function drawProgress(): void {
    const { percent, message = '' } = progress
    const filled = '█'.repeat(Math.round(((percent ?? 0) / 100) * BAR_WIDTH))
    const bar =
      percent === undefined ? '' : `${filled.padEnd(BAR_WIDTH, '░')} ${Math.round(percent)}% `
    // With wrapping off, a long line of any script stays on the one row that is erased next.
    terminal.write(`\r\x1b[K\x1b[?7l${bar}${line(message.slice(0, 500))}\x1b[?7h`)
  }

  const close = () => write(midLine ? '\n' : '')
  const note = (text: string) => write(`${midLine ? '\n' : ''}${line(text)}\n`)

  function show({ event, payload }: RunEvent): void {
    asking = event === 'input_required' || (asking && !closesQuestion(event))
    if (event === 'queued') progress = { message: 'Queued' }
    else if (event === 'started') progress = { message: 'Running' }
    else if (event === 'progress') progress = { ...progress, ...payload }
    else if (event === 'input_required') close()
    else if (event === 'delta' && payload.channel !== 'reasoning') {
      write(plain(payload.text.replaceAll('\r', '')))
    } else if (event === 'retrying') {
      progress = { message: 'Retrying' }
      note(
        `Starting again with ${payload.agent_id} in ${payload.delay_ms} ms: ${payload.failure.error}`,
      )
    }
    // An open question has the last row for its prompt.
    if (!midLine && !asking) drawProgress()
  }

  return { show, close }
}
