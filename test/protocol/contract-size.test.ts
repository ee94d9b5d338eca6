import { expect, it } from 'vitest'
import { CompiledContract } from '../../src/protocol/compiled-contract.js'

it('sets aside an action that is too large to compile, and keeps the others', () => {
  const events = Object.fromEntries(Array.from({ length: 2001 }, (_, index) => [`e${index}`, {}]))
  const actions = {
    long: { input: { enum: Array(100_000).fill('a') } },
    many: { events },
    usual: {},
  }
  const contract = new CompiledContract({ agent_id: 'a', version: '1', actions }, 'set aside')
  expect(contract.refuse('long', {})!.error).toContain('more than 100000 values')
  expect(contract.refuse('many', {})!.error).toContain('more than 2000 schemas')
  expect(contract.refuse('usual', {})).toBeUndefined()
})
