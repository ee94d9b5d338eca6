/** Writes a first project from templates/. */
import { existsSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { WrongCall } from '../wrong-call.js'

const TEMPLATES = new URL('../../../templates/', import.meta.url)
const PACKAGE = 'paperclip-protocol'
const PYTHON = process.platform === 'win32' ? 'python' : 'python3'

interface Kit {
  files: string[]
  /** The packages that the agent needs in order to run. */
  needs: string[]
  /** The agent's settings, given the path of an installed package. */
  settings(pathOf: (name: string) => string): string[]
}

const KITS = {
  typescript: {
    files: ['contract.ts', 'agent.ts', 'Greeting.tsx'],
    needs: [PACKAGE, 'zod', 'jiti'],
    settings: (pathOf) => [`command: [node, ${pathOf('jiti')}/lib/jiti-cli.mjs, greeter/agent.ts]`],
  },
  python: {
    files: ['contract.py', 'agent.py', 'Greeting.tsx'],
    needs: [PACKAGE],
    settings: (pathOf) => [
      `command: [${PYTHON}, -m, paperclip_protocol, serve, greeter/, --agent-id, greeter]`,
      'env:',
      `  PYTHONPATH: ${pathOf(PACKAGE)}/python`,
    ],
  },
} satisfies Record<string, Kit>

export type Language = keyof typeof KITS

export interface Scaffold {
  files: string[]
  /** Packages to install before the agent can run. */
  missing: string[]
}

/** Writes nothing if a file of the user's is in the way. */
export function scaffold(folder: string, language: Language): Scaffold {
  const kit: Kit = KITS[language]
  const pathOf = (name: string): string => installed(folder, name) ?? `node_modules/${name}`
  const configuration = [
    `# yaml-language-server: $schema=${pathOf(PACKAGE)}/schemas/paperclip-config.json`,
    'agents:',
    '  greeter:',
    '    type: stdio',
    ...kit.settings(pathOf).map((line) => `    ${line}`),
  ]
  const files = new Map([['paperclip.yaml', `${configuration.join('\n')}\n`]])
  for (const file of kit.files.map((name) => `greeter/${name}`)) {
    files.set(file, readFileSync(new URL(`${language}/${file}`, TEMPLATES), 'utf8'))
  }

  const exists = (file: string) => lstatSync(join(folder, file), { throwIfNoEntry: false })
  const taken = ['paperclip.yaml', 'greeter'].filter(exists)
  if (taken.length > 0) {
    throw new WrongCall(
      `This folder already has ${taken.join(' and ')}, so nothing was written. Run "paperclip dev" to use what is here, or "paperclip init" in a new subfolder.`,
    )
  }
  // Keeps the store out of git, with no edit of the user's own .gitignore.
  if (!exists('.paperclip')) files.set('.paperclip/.gitignore', '*\n')
  for (const [file, text] of files) {
    mkdirSync(dirname(join(folder, file)), { recursive: true })
    writeFileSync(join(folder, file), text, { flag: 'wx' })
  }
  return { files: [...files.keys()], missing: kit.needs.filter((name) => !installed(folder, name)) }
}

/** The relative path at which Node would find a package, which in a workspace is further up. */
function installed(folder: string, name: string, up = ''): string | undefined {
  if (existsSync(join(folder, 'node_modules', name))) return `${up}node_modules/${name}`
  return dirname(folder) === folder ? undefined : installed(dirname(folder), name, `${up}../`)
}
