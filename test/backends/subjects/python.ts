import { missing, overStdio, underUvicorn } from '../../python/python.js'
import { downAgent } from '../../support/raw-agent.js'
import type { Behaviour, Subject } from '../subject.js'

const requests = {
  request: (behaviour: Behaviour) => ({ action: 'work', input: { behaviour } }),
  invalid: { action: 'work', input: { behaviour: 1 } },
}

export default [
  {
    name: 'Python over stdio',
    missing,
    async start() {
      const agent = overStdio()
      return { ...requests, ...agent, absent: { type: 'stdio', command: ['no-such-python'] } }
    },
  },
  {
    name: 'Python in FastAPI',
    missing,
    // Not resumable, or a break would be mended. test/python/ covers reattaching.
    start: async () => ({
      ...requests,
      ...(await underUvicorn('/once/trigger')),
      absent: (await downAgent()).config,
    }),
  },
] satisfies Subject[]
