/** The manual's pages, and the code blocks in them. */
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))

const docs = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
export const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  'examples/README.md',
  ...docs.filter((file) => file.endsWith('.md')).map((file) => `docs/${file}`),
]

export interface Block {
  page: string
  /** The line of the opening fence. */
  line: number
  language: string
  code: string
  /** The name in its first line, as in `// agent.ts`. */
  file?: string
}

const FENCE = /^( *)```(\w*)\n(.*?)^\1```$/gms
const FILE = /^(?:\/\/|#) ([\w./[\]]+\.(?:tsx?|js|py|ya?ml))\b/

const read = (page: string) => readFileSync(join(ROOT, page), 'utf8')

export const proseOf = (page: string) => read(page).replace(FENCE, '')

export function blocksOf(page: string): Block[] {
  const text = read(page)
  return [...text.matchAll(FENCE)].map(({ 1: indent, 2: language, 3: body, index }) => {
    const code = body.replace(new RegExp(`^${indent}`, 'gm'), '')
    const line = text.slice(0, index).split('\n').length
    return { page, line, language, code, file: FILE.exec(code)?.[1] }
  })
}

export const blocksIn = (...languages: string[]) =>
  PAGES.flatMap(blocksOf).filter(({ language }) => languages.includes(language))

/** The code of the page's first block that holds `words`. */
export function codeOf(page: string, words: string): string {
  const block = blocksOf(page).find(({ code }) => code.includes(words))
  if (!block) throw new Error(`No block of ${page} holds ${JSON.stringify(words)}.`)
  return block.code
}
