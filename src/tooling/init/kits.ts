/** What each template writes, in each language that it comes in. */

export const PACKAGE = 'paperclip-protocol'
const PYTHON = process.platform === 'win32' ? 'python' : 'python3'

export type Language = 'typescript' | 'python'
export type Template = 'greeter' | 'chat'

type PathOf = (name: string) => string

/** What a template with a page of its own adds to package.json. */
export interface App {
  start: string
  dependencies: Record<string, string>
  devDependencies: Record<string, string>
}

interface Kit {
  files: string[]
  /** The packages that the user must add before the agent can run. */
  needs: string[]
  /** The lines of paperclip.yaml, given the path of an installed package. */
  configuration(pathOf: PathOf): string[]
  app?: App
}

const stdioAgent = (id: string, ...settings: string[]) => [
  'agents:',
  `  ${id}:`,
  ...['type: stdio', ...settings].map((line) => `    ${line}`),
]

const jiti = (pathOf: PathOf, file: string) =>
  `command: [node, ${pathOf('jiti')}/lib/jiti-cli.mjs, ${file}]`

export const KITS: Record<Template, Partial<Record<Language, Kit>>> = {
  greeter: {
    typescript: {
      files: ['contract.ts', 'agent.ts', 'Greeting.tsx'],
      needs: [PACKAGE, 'zod', 'jiti'],
      configuration: (pathOf) => stdioAgent('greeter', jiti(pathOf, 'greeter/agent.ts')),
    },
    python: {
      files: ['contract.py', 'agent.py', 'Greeting.tsx'],
      needs: [PACKAGE],
      configuration: (pathOf) =>
        stdioAgent(
          'greeter',
          `command: [${PYTHON}, -m, paperclip_protocol, serve, greeter/, --agent-id, greeter]`,
          'env:',
          `  PYTHONPATH: ${pathOf(PACKAGE)}/python`,
        ),
    },
  },
  chat: {
    typescript: {
      files: [
        'contract.ts',
        'agent.ts',
        'stand-in.ts',
        'Chat.tsx',
        'main.tsx',
        'index.html',
        'style.css',
        'vite.config.mts',
        'dev.mjs',
      ],
      needs: [],
      configuration: (pathOf) => [
        'server:',
        '  port: ${PAPERCLIP_PORT:-8000}',
        ...stdioAgent(
          'assistant',
          jiti(pathOf, 'chat/agent.ts'),
          '# An OpenAI-compatible server, such as http://127.0.0.1:11434/v1. Without one, a stand-in answers.',
          'env:',
          ...['MODEL_URL', 'MODEL', 'MODEL_API_KEY'].map((name) => `  ${name}: \${${name}:-}`),
        ),
      ],
      app: {
        start: 'node chat/dev.mjs',
        dependencies: {
          '@ai-sdk/openai-compatible': '^2',
          ai: '^6',
          jiti: '^2',
          react: '^19',
          'react-dom': '^19',
          zod: '^4',
        },
        devDependencies: {
          '@types/node': '^20',
          '@types/react': '^19',
          '@types/react-dom': '^19',
          vite: '^8',
        },
      },
    },
  },
}
