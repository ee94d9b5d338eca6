import { createRequire } from 'node:module'
import { join } from 'node:path'
import type { FileReference } from 'paperclip-protocol'
import { AgentError, type Run } from 'paperclip-protocol/agent'
import { MAX_CHARACTERS } from './contract.js'

/** Extracts a PDF's text. `blank` counts the pages that have none. */
export async function readPdf(file: FileReference, run: Pick<Run, 'open' | 'signal'>) {
  const refuse = (why: string) => new AgentError(`${file.name} ${why}`, { code: 'invalid_payload' })
  // A PDF is read from its end, so all of it is needed. The contract bounds its size.
  const data = await (await run.open(file)).arrayBuffer()
  if (!Buffer.from(data).subarray(0, 1024).includes('%PDF-')) {
    throw refuse('is not a PDF. Save it as one, or paste its text.')
  }

  const { getDocument } = await import('pdfjs-dist/legacy/build/pdf.mjs')
  // Many Chinese PDFs name a character map instead of holding it.
  const cMapUrl = join(createRequire(import.meta.url).resolve('pdfjs-dist'), '../../cmaps') + '/'
  const task = getDocument({ data, cMapUrl, isEvalSupported: false, verbosity: 0 })
  const pages: string[] = []
  let length = 0
  try {
    const pdf = await task.promise
    while (pages.length < pdf.numPages && length <= MAX_CHARACTERS && !run.signal.aborted) {
      const { items } = await (await pdf.getPage(pages.length + 1)).getTextContent()
      const pieces = items.map((item) =>
        'str' in item ? item.str + (item.hasEOL ? '\n' : '') : '',
      )
      pages.push(pieces.join('').trim())
      length += pages.at(-1)!.length + 1
    }
  } catch (error) {
    throw (error as Error).name === 'PasswordException'
      ? refuse('is encrypted. Save a copy without its password, and upload that.')
      : refuse('is damaged. Export it again, or paste its text.')
  } finally {
    await task.destroy()
  }

  run.signal.throwIfAborted()
  if (length > MAX_CHARACTERS) {
    throw refuse(`has more than ${MAX_CHARACTERS.toLocaleString('en')} characters. Split it.`)
  }
  const blank = pages.filter((page) => !page).length
  if (blank === pages.length) throw refuse('has no text: it may be a scan. Run OCR on it first.')
  return { text: pages.join('\n'), blank }
}
