import { expect, it } from 'vitest'
import { agentFailure, contract } from '../../src/protocol/schemas.js'

const detail = { path: '/a', message: 'is wrong' }

it('keeps a long list whole, and stops soon after its first fault', () => {
  const details = Array(1000).fill(detail)
  expect(agentFailure.parse({ error: 'No', details }).details).toEqual(details)
  const faulty = { error: 'No', details: [...details, ...Array(50_000).fill(1)] }
  const { issues } = agentFailure.safeParse(faulty).error!
  expect(issues.length).toBe(20)
  expect(issues[0]!.path).toEqual(['details', 1000])
})

it('does the same for the actions and events of a contract', () => {
  const many = (prefix: string, value: unknown) =>
    Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [prefix + index, value]))
  const parse = (actions: object) => contract.safeParse({ agent_id: 'a', version: '1', actions })
  expect(parse(many('a', {})).data!.actions).toEqual(many('a', {}))
  for (const actions of [many('a', 1), many(' ', {}), { a: { events: many('e', 1) } }]) {
    expect(parse(actions).error!.issues.length).toBe(20)
  }
})
