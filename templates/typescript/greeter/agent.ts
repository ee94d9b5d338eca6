import { createAgent, serveStdio } from 'paperclip-protocol/agent'
import { greeter } from './contract.js'

serveStdio(
  createAgent(greeter, {
    async greet({ name }, run) {
      // Call your model here. run.delta streams text to the caller; run.signal aborts on Stop.
      const greeting = `Hello, ${name}`
      run.delta(greeting)
      return { greeting }
    },
  }),
)
