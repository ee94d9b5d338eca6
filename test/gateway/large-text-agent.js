import { z } from 'zod'
import { createAgent, serveStdio } from '../../dist/agent/index.js'
import { defineContract } from '../../dist/protocol/index.js'

const file = z.object({ file: z.base64() })
const contract = defineContract({
  agent_id: 'worker',
  version: '1.0.0',
  actions: { work: { input: file, output: file } },
})

serveStdio(createAgent(contract, { work: (input) => input }))
