/** Writes a first project from templates/. */
import { existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { WrongCall } from '../wrong-call.js'
import { KITS, PACKAGE, type Language, type Template } from './kits.js'
import { manifestWith } from './manifest.js'

const TEMPLATES = new URL('../../../templates/', import.meta.url)

export interface Scaffold {
  files: string[]
  /** Packages to install before the agent can run. */
  missing: string[]
  /** What starts a template that has a page of its own. */
  command?: string
}

/** Writes nothing if a file of the user's is in the way. */
export function scaffold(
  folder: string,
  language: Language,
  template: Template = 'greeter',
): Scaffold {
  const kit = KITS[template][language]
  if (!kit) {
    throw new WrongCall(
      `The ${template} template does not come in ${language}. Leave out --lang or --template.`,
    )
  }
  const isInstalled = (name: string) => installed(folder, name) !== undefined
  const pathOf = (name: string): string => installed(folder, name) ?? `node_modules/${name}`
  const configuration = [
    `# yaml-language-server: $schema=${pathOf(PACKAGE)}/schemas/paperclip-config.json`,
    ...kit.configuration(pathOf),
  ]
  const files = new Map([['paperclip.yaml', `${configuration.join('\n')}\n`]])
  for (const file of kit.files.map((name) => `${template}/${name}`)) {
    files.set(file, readFileSync(new URL(`${language}/${file}`, TEMPLATES), 'utf8'))
  }

  const exists = (file: string) => lstatSync(join(folder, file), { throwIfNoEntry: false })
  const taken = ['paperclip.yaml', template].filter(exists)
  if (taken.length > 0) {
    throw new WrongCall(
      `This folder already has ${taken.join(' and ')}, so nothing was written. Run "paperclip dev" to use what is here, or "paperclip init" in a new subfolder.`,
    )
  }
  const manifest = kit.app && manifestWith(kit.app, folder, isInstalled)
  // Keeps the store out of git, with no edit of the user's own .gitignore.
  if (!exists('.paperclip')) files.set('.paperclip/.gitignore', '*\n')
  for (const [file, text] of files) {
    mkdirSync(dirname(join(folder, file)), { recursive: true })
    writeFileSync(join(folder, file), text, { flag: 'wx' })
  }
  if (manifest) writeFileSync(join(folder, 'package.json'), manifest.text)
  return {
    files: [...files.keys(), ...(manifest ? ['package.json'] : [])],
    missing: kit.needs.filter((name) => !isInstalled(name)),
    command: manifest?.command,
  }
}

/** The relative path at which Node would find a package, which in a workspace is further up. */
function installed(folder: string, name: string, up = ''): string | undefined {
  if (existsSync(join(folder, 'node_modules', name))) return `${up}node_modules/${name}`
  return dirname(folder) === folder ? undefined : installed(dirname(folder), name, `${up}../`)
}
