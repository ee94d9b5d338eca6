import type { ESLint, Linter } from 'eslint'
import { declaredFields } from './rules/declared-fields.js'
import { jsonPayloads } from './rules/json-payloads.js'
import { noErrorReplies } from './rules/no-error-replies.js'
import { oneSpelling } from './rules/one-spelling.js'
import { snakeCaseFields } from './rules/snake-case-fields.js'

const rules = {
  'snake-case-fields': snakeCaseFields,
  'one-spelling': oneSpelling,
  'json-payloads': jsonPayloads,
  'declared-fields': declaredFields,
  'no-error-replies': noErrorReplies,
}

const recommended: Linter.Config = {
  name: 'paperclip/recommended',
  rules: Object.fromEntries(Object.keys(rules).map((name) => [`paperclip/${name}`, 'error'])),
}

const plugin: ESLint.Plugin & { configs: { recommended: Linter.Config } } = {
  meta: { name: 'paperclip-protocol' },
  rules,
  configs: { recommended },
}
recommended.plugins = { paperclip: plugin }

export default plugin
