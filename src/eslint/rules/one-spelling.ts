import { fieldsOfContract } from '../contracts.js'
import { calledName } from '../handlers.js'
import { defineRule } from '../rule.js'
import { SNAKE_CASE } from './snake-case-fields.js'

const fold = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '')

export const oneSpelling = defineRule(
  'Disallow two spellings of one name in a contract',
  { twice: 'This contract has both "{{name}}" and "{{kept}}". Use "{{kept}}" throughout.' },
  (calls, report) => {
    for (const call of calls.filter((call) => calledName(call) === 'defineContract')) {
      const fields = fieldsOfContract(call)
      const spellings = new Map<string, string>()
      // The first spelling in snake_case is the one to keep.
      for (const { name } of [...fields.filter(({ name }) => SNAKE_CASE.test(name)), ...fields]) {
        if (!spellings.has(fold(name))) spellings.set(fold(name), name)
      }
      for (const { name, at } of fields) {
        const kept = spellings.get(fold(name))!
        if (name !== kept) report(at, 'twice', { name, kept })
      }
    }
  },
)
