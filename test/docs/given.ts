/** The names that each page's fragments use without declaring them, and their types. */
const from = (module: string, ...names: string[]) =>
  Object.fromEntries(names.map((name) => [name, `typeof import('${module}').${name}`]))

const client = "import('paperclip-protocol/client').Client"
const app = "import('express').Express"

export const GIVEN: Record<string, Record<string, string>> = {
  'docs/reference/agents.md': {
    ...from('paperclip-protocol/agent', 'AgentError', 'createAgent', 'httpHandler'),
    ...from('paperclip-protocol/testing', 'runAction'),
    ...from('zod', 'z'),
    ...from('./contract.js', 'words'),
    ...from('./agent.js', 'agent'),
    run: "import('paperclip-protocol/agent').Run",
    handlers: '{ count(): { words: number } }',
    editor: "import('paperclip-protocol/agent').Agent",
    error: 'unknown',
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
    session: '{ token: string; renew(): Promise<string> }',
    refresh: '() => void',
    showDialog: '(question: { question: string }, answer: (value: boolean) => unknown) => void',
  },
  'docs/reference/codegen.md': { client },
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
    ...from('paperclip-protocol/client', 'createClient'),
    ...from('paperclip-protocol/react', 'PaperclipProvider', 'usePaperclipAgent', 'useAgent'),
    ...from('paperclip-protocol/react', 'useQuestions', 'useRun', 'useRunFeed'),
    ...from('paperclip-protocol/react', 'useConversation', 'useConversations'),
    ...from('./contract.js', 'writer'),
    App: '() => null',
    session: '{ token: string; userId: string }',
    topic: 'string',
    id: 'string',
  },
  'docs/guides/sign-in.md': {
    ...from('paperclip-protocol/gateway', 'createGateway'),
    app,
    sessions: "import('express').RequestHandler",
    userOf: '(request: object) => { id: number; permissions: string[] } | undefined',
  },
  'docs/reference/transports/teams.md': from('paperclip-protocol/react', 'useRunFeed'),
}

/** The React guide's packages that are too large to install for it. Calls to them go unchecked. */
export const NOT_INSTALLED = `
  declare module '@testing-library/react'
  declare module '@vitejs/plugin-react'
  declare module 'next/headers'
  declare module 'next' { export type NextConfig = object }
`
