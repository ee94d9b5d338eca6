import { readFileSync } from 'node:fs'
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml'
import { messageOf } from '../../protocol/failures.js'
import type { Detail } from '../../protocol/messages.js'
import { StartupError } from '../startup-error.js'

/** Settings, and a way to tell their author where a fault is. */
export interface Source {
  value: unknown
  /** Of a file: the same tree, with each single value as the text that was typed. */
  typed?: unknown
  /** One line for each detail, with the place if there is a file. */
  error(details: readonly Detail[]): StartupError
}

/** Slips of copying and pasting. They are named beside a fault, which alone would mislead. */
const SLIPS: [RegExp, string][] = [
  [/(^ *|[:-])\u00a0/m, 'holds a no-break space. Replace each with a plain space'],
  [/\bcron: +[*@]/, 'has a cron line that YAML cannot read bare. Put it in quotes'],
  [/^```/m, 'is a Markdown fence. Delete it'],
  [/^ *\/\//m, 'begins with //. A comment begins with #'],
]

/** The keys that a JSON Pointer names. */
export const keysOf = (path: string): string[] =>
  path
    .split('/')
    .slice(1)
    .map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'))

function sourceOf(value: unknown, place: (keys: string[]) => string, hint = ''): Source {
  const describe = ({ path, message }: Detail): string =>
    `${place(keysOf(path))}: ${keysOf(path).join('.') || 'the file'} ${message}.`
  return { value, error: (details) => new StartupError(details.map(describe).join('\n') + hint) }
}

export const objectSource = (value: unknown): Source => sourceOf(value, () => 'The configuration')

/** Reads YAML, and so JSON too. */
export function fileSource(path: string): Source {
  let text: string
  try {
    text = new TextDecoder().decode(readFileSync(path))
  } catch (cause) {
    const missing = (cause as NodeJS.ErrnoException).code === 'ENOENT'
    const why = missing ? 'there is no such file. Create it, or name another' : messageOf(cause)
    throw new StartupError(`${path} cannot be read: ${why}.`, { cause })
  }
  if (text.includes('\0')) throw new StartupError(`${path} is not UTF-8 text. Save it as UTF-8.`)

  const lineCounter = new LineCounter()
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true })
  const at = (offset: number): string => `${path}, line ${lineCounter.linePos(offset).line}`
  // The parser takes it for no line end, so a comment would swallow every setting after it.
  const bareCr = text.search(/\r(?!\n)/)
  if (bareCr >= 0) {
    const advice = 'Save the file with LF or CRLF line ends.'
    throw new StartupError(`${at(bareCr)}: ends in a bare CR. ${advice}`)
  }
  const slip = SLIPS.flatMap(([pattern, what]) => {
    const offset = text.search(pattern)
    return offset < 0 ? [] : `\n${at(offset)}: ${what}.`
  }).join('')
  const [fault] = document.errors
  if (fault) {
    const line = text.slice(text.lastIndexOf('\n', fault.pos[0]) + 1).split('\n', 1)[0]!
    const advice = /[[{].*[^"']\$\{/.test(line) ? ' Inside [ ] or { }, quote "${NAME}".' : ''
    throw new StartupError(`${at(fault.pos[0])}: ${fault.message}.${advice}${slip}`)
  }

  // The parser would drop the tag, and so take `secret: !env NAME` for the secret "NAME".
  const tag = document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED')
  if (tag) {
    const advice = 'Quote text that begins with !, and write a variable as ${NAME}.'
    throw new StartupError(`${at(tag.pos[0])}: holds a YAML tag that cannot be read. ${advice}`)
  }

  /** Puts the keys, or all single values, back as they were typed. */
  const toJs = (all: boolean): unknown => {
    visit(document, {
      Scalar(role, node) {
        const isMergeKey = typeof node.value === 'symbol'
        if ((all || role === 'key') && !isMergeKey) node.value = node.source ?? node.value
      },
    })
    return document.toJS()
  }
  let value: unknown, typed: unknown
  try {
    value = toJs(false)
    typed = toJs(true)
  } catch (cause) {
    throw new StartupError(`${path}: ${messageOf(cause)}.${slip}`, { cause })
  }
  return { ...sourceOf(value, (keys) => at(offsetOf(document.contents, keys)), slip), typed }
}

/** Where the deepest part of the path that exists begins. */
function offsetOf(root: unknown, keys: readonly string[]): number {
  let node = root
  let offset = 0
  for (const key of keys) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined
    node = isSeq(node) ? node.items[Number(key)] : pair?.value
    const start = pair?.key ?? node
    if (!isNode(start)) break
    offset = start.range![0]
  }
  return offset
}
