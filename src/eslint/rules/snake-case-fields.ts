import { fieldsOfContract } from '../contracts.js'
import { calledName } from '../handlers.js'
import { defineRule } from '../rule.js'

export const SNAKE_CASE = /^[a-z][a-z0-9]*(_[a-z0-9]+)*$/

function toSnakeCase(name: string): string {
  return name
    .replace(/([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, '$1$3_$2$4')
    .replace(/[^\p{L}\p{N}]+/gu, '_')
    .replace(/^_|_$/g, '')
    .toLowerCase()
}

export const snakeCaseFields = defineRule(
  "Require a contract's fields to be snake_case",
  {
    rename: 'The field "{{name}}" is not snake_case. Rename it to "{{better}}".',
    reword:
      'The field "{{name}}" is not snake_case. Use a-z and digits, beginning with a letter, with "_" between words.',
  },
  (calls, report) => {
    for (const call of calls.filter((call) => calledName(call) === 'defineContract')) {
      for (const { name, at } of fieldsOfContract(call)) {
        if (SNAKE_CASE.test(name)) continue
        const better = toSnakeCase(name)
        report(at, SNAKE_CASE.test(better) ? 'rename' : 'reword', { name, better })
      }
    }
  },
)
