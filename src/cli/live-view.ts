import type { Progress, RunEvent } from '../protocol/messages.js'
import { line, plain } from './terminal.js'

const BAR_WIDTH = 20

/** Shows a run on a terminal: its text as it streams and, between lines of that, its progress. */
export function liveView(terminal: NodeJS.WriteStream) {
  let progress: Progress = {}
  let midLine = false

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
    if (event === 'queued') progress = { message: 'Queued' }
    else if (event === 'started') progress = { message: 'Running' }
    else if (event === 'progress') progress = { ...progress, ...payload }
    else if (event === 'input_required') note(`Waiting for an answer: ${payload.question}`)
    else if (event === 'delta' && payload.channel !== 'reasoning') {
      write(plain(payload.text.replaceAll('\r', '')))
    } else if (event === 'retrying') {
      progress = { message: 'Retrying' }
      note(
        `Starting again with ${payload.agent_id} in ${payload.delay_ms} ms: ${payload.failure.error}`,
      )
    }
    if (!midLine) drawProgress()
  }

  return { show, close }
}
