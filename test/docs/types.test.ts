import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it } from 'vitest'
import { GIVEN, NOT_INSTALLED } from './given.js'
import { blocksIn, codeOf, ROOT, type Block } from './manual.js'
import { project } from './project.js'

/** A block that names its file stands alone. Any other may use what its page takes as given. */
function withGiven({ page, file, code }: Block): string {
  if (file) return code
  const declares = (name: string) =>
    new RegExp(`^(import|const) [^=\\n]*\\b${name}\\b.*(=| from )`, 'm').test(code)
  const given = Object.entries(GIVEN[page] ?? {}).filter(([name]) => !declares(name))
  const lines = given.map(([name, type]) => `declare const ${name}: ${type}`)
  return [code, ...lines, 'export {}'].join('\n')
}

it('compiles every TypeScript block against the built package', { timeout: 180_000 }, async () => {
  const { write, run } = project()
  const places = new Map<string, Block>()
  // Last first, so that a file that a page rewrites has its name in its final form.
  for (const block of blocksIn('ts', 'tsx').reverse()) {
    const named = block.file && !places.has(join(block.page, block.file)) ? block.file : undefined
    const path = join(block.page, named ?? `${block.line}.${block.language}`)
    write(path, withGiven(block))
    places.set(path, block)
  }
  for (const page of [
    'docs/guides/deploy.md',
    'docs/guides/sign-in.md',
    'docs/reference/react.md',
  ]) {
    for (const file of ['contract.ts', 'Greeting.tsx']) {
      write(join(page, file), codeOf('docs/guides/actions.md', `// ${file}`))
    }
  }
  const documents = readFileSync(join(ROOT, 'examples/documents/contract.ts'), 'utf8')
  write('docs/reference/client.md/contract.ts', documents)
  const words = write('words.ts', codeOf('docs/reference/agents.md', '// contract.ts'))
  const codegen = ['codegen', words, '--lang', 'typescript']
  const generated = await run(process.execPath, join(ROOT, 'dist/cli/main.js'), ...codegen)
  write('docs/reference/codegen.md/contract.ts', generated)
  write('not-installed.d.ts', NOT_INSTALLED)
  const compilerOptions = {
    target: 'es2023',
    module: 'preserve',
    jsx: 'react-jsx',
    types: ['node'],
    strict: true,
    skipLibCheck: true,
    noEmit: true,
  }
  write('tsconfig.json', JSON.stringify({ compilerOptions }))

  const report = await run(join(ROOT, 'node_modules/.bin/tsc')).catch(({ message }) => message)
  const inManual = report.replace(
    /^(\S+)\((\d+),\d+\)/gm,
    (all: string, path: string, line: string) => {
      const block = places.get(path)
      return block ? `${block.page}:${block.line + Number(line)}` : all
    },
  )
  expect(inManual).toBe('')
  expect(places.size).toBeGreaterThan(30)
})
