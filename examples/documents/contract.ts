import { defineContract, file } from 'paperclip-protocol'
import { z } from 'zod'

export const MAX_CHARACTERS = 500_000
export const MAX_PDF_BYTES = 50_000_000

export const source = z
  .object({
    document_id: z.string().max(100).optional().describe('The SPDX id of a licence, such as MIT'),
    text: z.string().max(MAX_CHARACTERS).optional().describe('Pasted text, in English or Chinese'),
    file: file({ types: ['application/pdf'], max_bytes: MAX_PDF_BYTES })
      .optional()
      .describe('A PDF with text in it'),
  })
  .refine(
    ({ document_id, text, file }) =>
      [document_id, text, file].filter((one) => one !== undefined).length === 1,
    {
      error: 'needs exactly one of "text", "file" and "document_id"',
    },
  )

const topic = z.enum([
  'confidentiality',
  'copyright',
  'disputes',
  'distribution',
  'liability',
  'patents',
  'payment',
  'termination',
  'trademarks',
  'warranty',
])

const heading = z.object({
  number: z.string().nullable().describe('As the document writes it, such as 4.2 or 第三条'),
  title: z.string().describe("The clause's heading, or else its first words"),
})
const clause = heading.extend({ text: z.string(), topics: z.array(topic) })
const quote = heading.extend({ excerpt: z.string() })

const difference = z.discriminatedUnion('change', [
  z.object({ change: z.literal('added'), after: quote }),
  z.object({ change: z.literal('removed'), before: quote }),
  z.object({
    change: z.literal('changed'),
    before: quote,
    after: quote,
    similarity: z.number().describe('Shared vocabulary, from 0 to 1'),
    words_removed: z.array(z.string()).describe('The most telling eight'),
    words_added: z.array(z.string()).describe('The most telling eight'),
  }),
])

const events = {
  document_parsed: z.object({
    name: z.string(),
    clauses: z.int(),
    blank_pages: z.int().optional().describe('Of a PDF: those with no text, which may be scans'),
  }),
}

export const documents = defineContract({
  agent_id: 'documents',
  version: '1.1.0',
  description: 'Reads contracts and licences, with no model and no network.',
  actions: {
    summarize_document: {
      description: 'Picks the sentences that best stand for a document.',
      input: source.safeExtend({
        max_length: z.number().min(10).default(500).describe('The most characters in the summary'),
      }),
      output: z.object({ summary: z.string(), keywords: z.array(z.string()) }),
      events,
      idempotent: true,
    },
    extract_clauses: {
      description: 'Splits a document into clauses, and tags each with its topics.',
      input: source.safeExtend({ topic: topic.optional().describe('Keep only this topic') }),
      output: z.object({ clauses: z.array(clause) }),
      events,
      idempotent: true,
    },
    compare_contracts: {
      description: 'Says which clauses were added, removed or changed between two documents.',
      input: z.object({ before: source, after: source }),
      output: z.object({ differences: z.array(difference), summary: z.string() }),
      events,
      idempotent: true,
    },
  },
})

export type Source = z.infer<typeof source>
export type Topic = z.infer<typeof topic>
export type Clause = z.infer<typeof clause>
export type Difference = z.infer<typeof difference>
