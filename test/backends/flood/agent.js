// An agent on the SDK that streams as fast as it may. The file PROGRESS grows by a byte a piece.
import { appendFileSync } from 'node:fs'
import { createAgent, serveHttp, serveStdio } from '../../../dist/agent/index.js'

const agent = createAgent(
  { agent_id: 'flood', version: '1', actions: { flood: {}, reckless: {}, take: {}, crash: {} } },
  {
    async flood({ pieces, size }, { delta, drain }) {
      try {
        for (let n = 0; n < pieces; n++) {
          delta(String(n).padEnd(size))
          appendFileSync(process.env.PROGRESS, '.')
          await drain()
        }
      } finally {
        appendFileSync(process.env.PROGRESS, '!')
      }
    },
    reckless({ pieces, size }, { delta }) {
      for (let n = 0; n < pieces; n++) delta(String(n).padEnd(size))
    },
    take: ({ text = '' }) => text.length,
    crash() {
      throw new Error('out of cheese')
    },
  },
  { max_message_bytes: 2 ** 26, max_unsent_bytes: Number(process.env.MAX_UNSENT) },
)
if (process.argv[2] === 'http') console.log((await serveHttp(agent, { port: 0 })).url)
else serveStdio(agent)
