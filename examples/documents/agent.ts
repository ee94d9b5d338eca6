import { AgentError, createAgent } from 'paperclip-protocol/agent'
import { splitClauses } from './clauses.js'
import { compare } from './compare.js'
import { documents, type Difference, type Source } from './contract.js'
import { readLicence } from './library.js'
import { stream } from './stream.js'
import { summarize } from './summarize.js'
import { joinText } from './text.js'

export const agent = createAgent(documents, {
  async summarize_document({ max_length, ...source }, run) {
    run.progress(0, 'Reading')
    const { name, clauses } = await read(source, run.signal)
    run.emit('document_parsed', { name, clauses: clauses.length })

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
    const { name, clauses } = await read(source, run.signal)
    run.emit('document_parsed', { name, clauses: clauses.length })
    return { clauses: clauses.filter(({ topics }) => !topic || topics.includes(topic)) }
  },

  async compare_contracts(input, run) {
    run.progress(0, 'Reading the first document')
    const before = await read(input.before, run.signal)
    run.emit('document_parsed', { name: before.name, clauses: before.clauses.length })
    run.progress(20, 'Reading the second document')
    const after = await read(input.after, run.signal)
    run.emit('document_parsed', { name: after.name, clauses: after.clauses.length })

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

async function read({ document_id, text }: Source, signal: AbortSignal) {
  const clauses = await splitClauses(text ?? (await readLicence(document_id!)), signal)
  if (clauses.length === 0) {
    throw new AgentError('The text is empty. Paste a document.', { code: 'invalid_payload' })
  }
  return { name: document_id ?? 'pasted text', clauses }
}

function describe(difference: Difference): string {
  const { number, title } = difference.change === 'removed' ? difference.before : difference.after
  const was = difference.change === 'changed' && difference.before.number
  const moved = was && was !== number ? ` (was ${was})` : ''
  return `${difference.change.padEnd(8)}${number ? `${number} ` : ''}${title}${moved}`
}
