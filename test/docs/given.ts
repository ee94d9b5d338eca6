/** The names that each page's fragments use without declaring them, and their types. */
const from = (module: string, ...names: string[]) =>
  Object.fromEntries(names.map((name) => [name, `typeof import('${module}').${name}`]))

const client = "import('paperclip-protocol/client').Client"
const app = "import('express').Express"

export const GIVEN: Record<string, Record<string, string>> = {
  'docs/reference/agents.md': {
    ...from('paperclip-protocol/agent', 'httpHandler'),

    ...from('zod', 'z'),
    ...from('./contract.js', 'words'),
    ...from('./agent.js', 'agent'),
    run: "import('paperclip-protocol/agent').Run",

    pages: 'string[]',
    text: 'string',
    app,
  },
  'docs/reference/ai-sdk.md': {
    ...from('paperclip-protocol/ai-sdk', 'createChatTransport'),
    client,
    id: 'string',
    message: "import('ai').UIMessage",
    part: "{ data: import('paperclip-protocol/ai-sdk').RunDataParts['input_required'] }",
  },
  'docs/reference/bridges.md': { agent: "import('@ag-ui/client').HttpAgent" },
  'docs/reference/client.md': {
    ...from('paperclip-protocol/client', 'createClient'),
    ...from('./contract.js', 'documents'),
    client,
    id: 'string',
    text: 'string',
    store: '{ setState(state: object): void }',

    refresh: '() => void',
    showDialog: '(question: { question: string }, answer: (value: boolean) => unknown) => void',
  },
  'docs/reference/codegen.md': { client },
  'docs/guides/actions.md': {
    ...from('paperclip-protocol/agent', 'AgentError'),
    ...from('./contract.js', 'greeter'),
    run: "import('paperclip-protocol/agent').Run",
    error: 'unknown',
  },
  'docs/guides/chat.md': {
    ...from('ai', 'stepCountIs', 'tool'),
    ...from('paperclip-protocol/agent/ai-sdk', 'chatHandler'),
    ...from('paperclip-protocol/react', 'useConversation'),
    ...from('zod', 'z'),
    ...from('./contract.js', 'support'),
    client,
    id: 'string',
    model: "import('ai').LanguageModel",
    orders: '{ find(query: { order: number; customer: string }): Promise<object> }',
  },
  'docs/guides/deploy.md': {
    ...from('paperclip-protocol/agent', 'createAgent', 'serveHttp'),
    ...from('./contract.js', 'greeter'),
    handlers: '{ greet(): { greeting: string } }',
  },
  'docs/guides/files.md': { ...from('paperclip-protocol/react', 'useConversation'), id: 'string' },
  'docs/guides/durable.md': {
    ...from('paperclip-protocol/agent', 'AgentError'),
    ...from('zod', 'z'),
    ...from('./shop.js', 'orders'),
    run: "import('paperclip-protocol/agent').Run",
    sms: '{ send(text: string): Promise<void> }',
    DAY_MS: 'number',
  },
  'docs/reference/eslint.md': from('zod', 'z'),
  'docs/reference/react.md': {
    ...from('paperclip-protocol/react', 'usePaperclipAgent', 'useAgent'),
    ...from('paperclip-protocol/react', 'useQuestions', 'useRun', 'useRunFeed'),
    ...from('paperclip-protocol/react', 'useConversation', 'useConversations'),
    ...from('./contract.js', 'greeter'),
    name: 'string',
    id: 'string',
  },
  'docs/guides/sign-in.md': {
    ...from('paperclip-protocol/client', 'createClient'),
    ...from('paperclip-protocol/gateway', 'createGateway'),
    ...from('paperclip-protocol/react', 'PaperclipProvider'),
    App: '() => null',
    session: '{ token: string; userId: string; renew(): Promise<string> }',
    app,
    sessions: "import('express').RequestHandler",
    userOf: '(request: object) => { id: number; permissions: string[] } | undefined',
  },
  'docs/reference/transports/teams.md': from('paperclip-protocol/react', 'useRunFeed'),
}

/** The guides' packages that are too large to install for them. Calls to them go unchecked. */
export const NOT_INSTALLED = `
  declare module '@testing-library/react'
  declare module '@vitejs/plugin-react'
  declare module 'next/headers'
  declare module 'next' { export type NextConfig = object }
`
