import { MAX_CHARACTERS } from '../../documents/contract.js'

const MAX_BYTES = 5 * 1024 * 1024

/** Extracts a PDF's text in a worker. `blank` counts the pages that have none. */
export async function readPdf(file: File) {
  const refuse = (why: string) => new Error(`${file.name} ${why}`)
  if (file.size > MAX_BYTES) throw refuse('is larger than 5 MB. Split it, or paste its text.')
  if (!(await file.slice(0, 1024).text()).includes('%PDF-')) {
    throw refuse('is not a PDF. Save it as one, or paste its text.')
  }

  const { getDocument, GlobalWorkerOptions } = await import('pdfjs-dist/legacy/build/pdf.mjs')
  GlobalWorkerOptions.workerSrc = 'pdf.worker.js'
  // Many Chinese PDFs name a character map instead of holding it.
  const cMapUrl = new URL('cmaps/', location.href).href
  const task = getDocument({ data: await file.arrayBuffer(), cMapUrl, verbosity: 0 })
  const pages: string[] = []
  let length = 0
  try {
    const pdf = await task.promise
    while (pages.length < pdf.numPages && length <= MAX_CHARACTERS) {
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

  if (length > MAX_CHARACTERS) {
    throw refuse(`has more than ${MAX_CHARACTERS.toLocaleString('en')} characters. Split it.`)
  }
  const blank = pages.filter((page) => !page).length
  if (blank === pages.length) throw refuse('has no text: it may be a scan. Run OCR on it first.')
  return { text: pages.join('\n'), pages: pages.length, blank }
}
