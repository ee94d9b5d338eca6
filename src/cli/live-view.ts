import { isEnding } from '../protocol/flow.js'
import { closesQuestion, fold, initialSummary } from '../protocol/fold.js'
import { clip } from '../protocol/json.js'
import type { Progress, RunEvent } from '../protocol/messages.js'
import { describeTool, describeUsage } from './describe.js'
import { line, plain, progressBar } from './terminal.js'

const TOOL_CHARS = 200

/** Shown after each of these events, until the agent reports a message of its own. */
const LABELS = new Map([
  ['queued', 'Queued'],
  ['started', 'Running'],
  ['retrying', 'Retrying'],
])

/** Shows a run on a terminal: its text, its tool calls and, between their lines, its progress. */
export function liveView(terminal: NodeJS.WriteStream) {
  let summary = initialSummary('')
  let label = ''
  let midLine = false
  let asking = false

  function write(text: string): void {
    terminal.write((midLine ? '' : '\r\x1b[K') + text)
    if (text) midLine = !text.endsWith('\n')
  }

  function drawProgress(): void {
    const { percent, message = label } = summary.progress
    const bar = percent === undefined ? '' : `${progressBar(percent)} `
    // With wrapping off, a long line of any script stays on the one row that is erased next.
    terminal.write(`\r\x1b[K\x1b[?7l${bar}${line(message.slice(0, 500))}\x1b[?7h`)
  }

  const close = () => write(midLine ? '\n' : '')
  const note = (text: string) => write(`${midLine ? '\n' : ''}${line(text)}\n`)

  function show(next: RunEvent): void {
    const { event, payload } = next
    summary = fold(summary, next)
    label = LABELS.get(event) ?? label
    if (closesQuestion(next)) asking = false
    if (event === 'input_required' && !asking) {
      close()
      asking = true
    } else if (event === 'queued' && payload.wake_at) note(`Sleeping until ${payload.wake_at}`)
    else if (event === 'delta' && payload.channel !== 'reasoning') {
      write(plain(payload.text.replaceAll('\r', '')))
    } else if (event === 'paperclip_tool') note(`> ${clip(describeTool(payload), TOOL_CHARS)}`)
    else if (isEnding(event) && summary.usage) note(describeUsage(summary.usage))
    else if (event === 'retrying') {
      note(
        `Starting again with ${payload.agent_id} in ${payload.delay_ms} ms: ${payload.failure.error}`,
      )
    }
    // An open question has the last row for its prompt.
    if (!midLine && !asking) drawProgress()
  }

  /** Before the first event. */
  function showUpload(progress: Progress): void {
    summary = { ...summary, progress }
    drawProgress()
  }

  return { show, showUpload, close }
}
