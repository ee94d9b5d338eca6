/** Adds an app's script and packages to a project's package.json, and changes nothing that is there. */
import { existsSync, readFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { messageOf } from '../../protocol/failures.js'
import { WrongCall } from '../wrong-call.js'
import { PACKAGE, type App } from './kits.js'

type Manifest = Partial<
  Record<'scripts' | 'dependencies' | 'devDependencies', Record<string, string>>
>

/** A project that lacks this package links to the copy that is running. */
const THIS_COPY = `file:${resolve(import.meta.dirname, '../../..')}`

/** The file's new text, and the command that then starts the app. */
export function manifestWith(app: App, folder: string, isInstalled: (name: string) => boolean) {
  const file = join(folder, 'package.json')
  const before = existsSync(file) ? readFileSync(file, 'utf8') : '{"private":true,"type":"module"}'
  const manifest = parse(before)
  const { scripts = {} } = manifest
  const script = ['dev', 'chat'].find((name) => !(name in scripts || `pre${name}` in scripts))
  if (!script) {
    throw new WrongCall(
      'package.json already has the scripts "dev" and "chat", so nothing was written. Rename one, or run "paperclip init" in a new subfolder.',
    )
  }

  const listed = { ...manifest.dependencies, ...manifest.devDependencies }
  const unlisted = (packages: Record<string, string>) =>
    Object.fromEntries(Object.entries(packages).filter(([name]) => !(name in listed)))
  const needs = { ...app.dependencies, ...(!isInstalled(PACKAGE) && { [PACKAGE]: THIS_COPY }) }
  const isReady = Object.keys({ ...needs, ...app.devDependencies }).every(isInstalled)
  const manager = /^(pnpm|yarn|bun)\//.exec(process.env.npm_config_user_agent ?? '')?.[1] ?? 'npm'
  const install = !isReady && { [`pre${script}`]: `${manager} install` }
  const after = {
    ...manifest,
    scripts: { ...scripts, ...install, [script]: app.start },
    dependencies: { ...manifest.dependencies, ...unlisted(needs) },
    devDependencies: { ...manifest.devDependencies, ...unlisted(app.devDependencies) },
  }
  const indent = /^[ \t]+/m.exec(before)?.[0] ?? 2
  return { text: `${JSON.stringify(after, null, indent)}\n`, command: `${manager} run ${script}` }
}

function parse(text: string): Manifest {
  try {
    const value: unknown = JSON.parse(text.trim())
    if (value && typeof value === 'object' && !Array.isArray(value)) return value
    throw new Error('It is not an object')
  } catch (error) {
    throw new WrongCall(
      `package.json cannot be read, so nothing was written. ${messageOf(error)}. Mend it, and try again.`,
    )
  }
}
