import { AgentError, createAgent, type Run } from 'paperclip-protocol/agent'
import { splitClauses } from './clauses.js'
import { compare } from './compare.js'
import { documents, type Difference, type Source } from './contract.js'
import { readLicence } from './library.js'
import { readPdf } from './pdf.js'
import { stream } from './stream.js'
import { summarize } from './summarize.js'
import { joinText } from './text.js'

export const agent = createAgent(documents, {
  async summarize_document({ max_length, ...source }, run) {
    run.progress(0, 'Reading')
    const { clauses, parsed } = await read(source, run)
    run.emit('document_parsed', parsed)

    run.progress(30, 'Ranking sentences')
    const { sentences, keywords } = await summarize(clauses, max_length, run.signal)
    const pieces = sentences.map((sentence, index) => {
      const previous = sentences[index - 1] ?? ''
      return joinText(previous, sentence).slice(previous.length)
    })
    await stream(run, pieces)
    return { summary: pieces.join(''), keywords }
  },

  async extract_clauses({ topic, ...source }, run) {
    run.progress(0, 'Reading')
    const { clauses, parsed } = await read(source, run)
    run.emit('document_parsed', parsed)
    return { clauses: clauses.filter(({ topics }) => !topic || topics.includes(topic)) }
  },

  async compare_contracts(input, run) {
    run.progress(0, 'Reading the first document')
    const before = await read(input.before, run)
    run.emit('document_parsed', before.parsed)
    run.progress(20, 'Reading the second document')
    const after = await read(input.after, run)
    run.emit('document_parsed', after.parsed)

    run.progress(40, 'Matching clauses')
    const { differences, unchanged } = await compare(before.clauses, after.clauses, run.signal)
    for (const difference of differences) run.delta(`${describe(difference)}\n`)

    const tally = ['changed', 'added', 'removed'].map(
      (kind) => `${differences.filter(({ change }) => change === kind).length} ${kind}`,
    )
    const summary = `Clauses: ${tally.join(', ')}, ${unchanged} unchanged.`
    run.delta(summary)
    return { differences, summary }
  },
})

async function read({ document_id, text, file }: Source, run: Pick<Run, 'open' | 'signal'>) {
  const pdf = file && (await readPdf(file, run))
  const whole = pdf?.text ?? text ?? (await readLicence(document_id!))
  const clauses = await splitClauses(whole, run.signal)
  if (clauses.length === 0) {
    throw new AgentError('The text is empty. Paste a document.', { code: 'invalid_payload' })
  }
  const name = file?.name ?? document_id ?? 'pasted text'
  return { clauses, parsed: { name, clauses: clauses.length, blank_pages: pdf?.blank } }
}

function describe(difference: Difference): string {
  const { number, title } = difference.change === 'removed' ? difference.before : difference.after
  const was = difference.change === 'changed' && difference.before.number
  const moved = was && was !== number ? ` (was ${was})` : ''
  return `${difference.change.padEnd(8)}${number ? `${number} ` : ''}${title}${moved}`
}
