// Compiles src/ into dist/, and bundles the gateway's pages. Types are checked by `npm run typecheck`.
import { execFileSync } from 'node:child_process'
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { build } from 'esbuild'

/** Folders with an index.html and a main.tsx, by name. Each becomes dist/pages/NAME.html. */
const PAGES = { console: 'console', docs: 'console/docs' }

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc')
execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json'], { stdio: 'inherit' })

// Only leftovers are removed, so a gateway that is running from dist/ never finds it empty.
for (const file of readdirSync('dist', { recursive: true })) {
  if (file.startsWith('pages')) continue
  const source = join('src', file.replace(/\.(d\.ts|js)$/, ''))
  const built = ['', '.ts', '.tsx'].some((extension) => existsSync(source + extension))
  if (!built) rmSync(join('dist', file), { recursive: true, force: true })
}
if (existsSync('dist/cli/main.js')) chmodSync('dist/cli/main.js', 0o755)

mkdirSync('dist/pages', { recursive: true })
for (const [name, folder] of Object.entries(PAGES)) {
  const { outputFiles } = await build({
    entryPoints: [join(folder, 'main.tsx')],
    outdir: 'dist/pages',
    write: false,
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
  })
  const output = (extension) => outputFiles.find(({ path }) => path.endsWith(extension)).text
  const inline = `<style>${output('.css')}</style><script type="module">${output('.js')}</script>`
  const html = readFileSync(join(folder, 'index.html'), 'utf8')
  writeFileSync(
    `dist/pages/${name}.html`,
    html.replace('</head>', () => `${inline}</head>`),
  )
}
