import js from '@eslint/js'
import { defineConfig } from 'eslint/config'
import reactHooks from 'eslint-plugin-react-hooks'
import globals from 'globals'
import paperclip from 'paperclip-protocol/eslint'
import tseslint from 'typescript-eslint'

const LAYERS = [
  'protocol',
  'client',
  'react',
  'agent',
  'gateway',
  'tooling',
  'testing',
  'eslint',
  'cli',
]

const forbid = (files, ...patterns) => ({
  files,
  rules: { 'no-restricted-imports': ['error', { patterns }] },
})

/** Imports point toward the protocol: a layer may import itself and those named here. */
const only = (...allowed) => ({
  regex: `^(\\.\\./)+(${LAYERS.filter((layer) => !allowed.includes(layer)).join('|')})/`,
  message: `This layer may import only: ${allowed.join(', ')}.`,
})
const browserSafe = { regex: '^node:', message: 'This code also runs in a browser.' }
const without = (folders, message) => ({ regex: `/(${folders})/`, message })

export default defineConfig(
  { ignores: ['**/dist/', '**/.paperclip/'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ['{src,console,examples,bench}/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    // An async function that throws gives a rejection, which interfaces such as Store rely on.
    rules: { '@typescript-eslint/require-await': 'off' },
  },
  { rules: { '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  { files: ['{src/react,console,examples}/**'], ...reactHooks.configs['recommended-latest'] },
  { files: ['examples/**'], ...paperclip.configs.recommended },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },

  forbid(['src/protocol/**'], only('protocol'), browserSafe),
  forbid(['src/client/**'], only('protocol'), browserSafe),
  forbid(['src/react/**'], only('protocol', 'client'), browserSafe),
  forbid(['src/agent/**'], only('protocol', 'client')),
  forbid(['src/testing/**'], only('protocol', 'client', 'agent')),
  forbid(['src/tooling/**'], only('protocol', 'client', 'gateway')),
  forbid(['src/eslint/**'], only('protocol')),
  forbid(['src/gateway/**'], only('protocol')),
  forbid(['src/gateway/{runs,scheduler,outbox,agents}/**'], only('protocol'), {
    regex: '/(edges/|backends/(?!backend.js)|stores/(?!([a-z]+-)?store.js))',
    message: 'The core knows these only through their interfaces.',
  }),
  forbid(['{examples,console}/**'], without('src|dist', 'Import only public subpaths here.')),
)
