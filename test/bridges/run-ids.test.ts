import { expect, it } from 'vitest'
import { runIdOf } from '../../src/gateway/edges/run-ids.js'

const ada = { user: 'ada', scopes: [], admin: false }
const within = (id: string) => ({ ...ada, parent: { id, attempt: 1, agent_id: 'planner' } })

it('keeps a key apart by edge, user and calling run', () => {
  const ids = [
    runIdOf(ada, 'a2a', 'm1'),
    runIdOf(ada, 'ag-ui', 'm1'),
    runIdOf(ada, 'a2a', 'm', '1'),
    runIdOf({ ...ada, user: 'bob' }, 'a2a', 'm1'),
    runIdOf(within('one'), 'a2a', 'm1'),
    runIdOf(within('two'), 'a2a', 'm1'),
  ]
  expect(new Set(ids).size).toBe(ids.length)
})

// Stored runs, and the gateways of a cluster in mid-upgrade, must go on agreeing.
it('gives the id that earlier versions gave', () => {
  expect(runIdOf(ada, 'flat', 'req_12345678')).toBe('pc-52ea9cf8-518f-8c00-8eb0-4de56b7cab34')
})
