// Compiles src/ into dist/. Types are checked by `npm run typecheck`.
import { execFileSync } from 'node:child_process'
import { chmodSync, existsSync, readdirSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc')
execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json'], { stdio: 'inherit' })

// Only leftovers are removed, so a gateway that is running from dist/ never finds it empty.
for (const file of readdirSync('dist', { recursive: true })) {
  const source = join('src', file.replace(/\.(d\.ts|js)$/, ''))
  const built = ['', '.ts', '.tsx'].some((extension) => existsSync(source + extension))
  if (!built) rmSync(join('dist', file), { recursive: true, force: true })
}
if (existsSync('dist/cli/main.js')) chmodSync('dist/cli/main.js', 0o755)
